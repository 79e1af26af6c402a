#include "session/environment.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "log/definitions.h"
#include "log/options.h"
#include "session/secrets.h"
#include "trace_format.h"

enum { MAX_VALUE_SIZE = 4096 };

// These two lists come from src/trace/launchers.ts.
static const struct { const char *rank, *size; } launchers[] = {LAUNCHERS};
static const char *const launch_variables[] = {LAUNCH_VARIABLES};

// Names in full, never prefixes: traces get shared, and an environment holds secrets.
static const char *const kept_variables[] = {
    // CUDA and its libraries
    "CUDA_VISIBLE_DEVICES",
    "CUDA_DEVICE_ORDER",
    "CUDA_LAUNCH_BLOCKING",
    "CUDA_MODULE_LOADING",
    "CUDA_MODULE_DATA_LOADING",
    "CUDA_DEVICE_MAX_CONNECTIONS",
    "CUDA_DEVICE_MAX_COPY_CONNECTIONS",
    "CUDA_SCALE_LAUNCH_QUEUES",
    "CUDA_MANAGED_FORCE_DEVICE_ALLOC",
    "CUDA_FORCE_PTX_JIT",
    "CUDA_DISABLE_PTX_JIT",
    "CUDA_CACHE_DISABLE",
    "CUDA_ENABLE_USER_TRIGGERED_COREDUMP",
    "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE",
    "CUBLAS_WORKSPACE_CONFIG",
    "NVIDIA_TF32_OVERRIDE",
    "NCCL_CUMEM_ENABLE",
    "NCCL_P2P_DISABLE",
    "NCCL_LAUNCH_MODE",
    // Frameworks
    "PYTORCH_ALLOC_CONF",
    "PYTORCH_CUDA_ALLOC_CONF",
    "PYTORCH_NO_CUDA_MEMORY_CACHING",
    "XLA_PYTHON_CLIENT_ALLOCATOR",
    "XLA_PYTHON_CLIENT_PREALLOCATE",
    "XLA_PYTHON_CLIENT_MEM_FRACTION",
    "TF_GPU_ALLOCATOR",
    "TF_FORCE_GPU_ALLOW_GROWTH",
    "CUPY_CUDA_PER_THREAD_DEFAULT_STREAM",
    "NUMBA_CUDA_PER_THREAD_DEFAULT_STREAM",
    // Launchers, besides those above
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "SLURM_LOCALID",
    "SLURM_NTASKS",
};

// Not getenv, which the recorder wraps and a shell replaces: this also runs as a process exits.
static bool read_number(const char *variable, uint64_t *value) {
  const char *text = secure_getenv(variable);
  return text && parse_number(&text, value) && !*text && *value <= UINT32_MAX;
}

// How strongly the innermost launcher claims this process, or 0 if none does. `rankIn` in launchers.ts chooses alike.
static uint64_t strongest_claim(uint32_t *rank) {
  uint64_t strongest = 0;
  for (size_t i = 0; i < COUNT_OF(launchers); i++) {
    uint64_t claimed, size;
    if (!read_number(launchers[i].rank, &claimed)) continue;
    bool has_size = read_number(launchers[i].size, &size) && size > claimed;
    uint64_t weight = has_size ? 2 * size + 1 : 2 * (claimed + 1);
    if (has_size && size > 1 && !strcmp(launchers[i].rank, "RANK") && secure_getenv("LOCAL_RANK")) weight = UINT64_MAX;
    if (!has_size && !strcmp(launchers[i].rank, "SLURM_PROCID")) weight = 1;
    if (weight <= strongest) continue;
    strongest = weight;
    *rank = (uint32_t)claimed;
  }
  return strongest;
}

bool environment_rank(uint32_t *rank) { return strongest_claim(rank) > 0; }

bool environment_has_peers(void) {
  enum { WEIGHT_OF_ONLY_RANK = 3 };
  uint32_t rank;
  return strongest_claim(&rank) > WEIGHT_OF_ONLY_RANK;
}

void environment_each_launch_variable(void (*visit)(int fd, const char *name, const char *value), int fd) {
  for (size_t i = 0; i < COUNT_OF(launch_variables); i++) {
    const char *value = secure_getenv(launch_variables[i]);
    if (value) visit(fd, launch_variables[i], value);
  }
}

static void define_variables(const char *const *names, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const char *value = getenv(names[i]);
    if (!value || strlen(value) > MAX_VALUE_SIZE) continue;
    char key[64];
    snprintf(key, sizeof key, "env.%s", names[i]);
    static uint8_t blanked[2 * MAX_VALUE_SIZE + 1];
    *write_without_secrets(blanked, value) = 0;
    define_property(key, (char *)blanked);
  }
}

void environment_define(void) {
  define_variables(kept_variables, COUNT_OF(kept_variables));
  define_variables(launch_variables, COUNT_OF(launch_variables));
}
