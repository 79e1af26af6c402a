#include "session/environment.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "log/definitions.h"
#include "log/options.h"

enum { MAX_VALUE_SIZE = 4096 };

// Innermost launcher first: torchrun runs under mpirun, and both run under Slurm.
static const char *const rank_variables[] = {
    "RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "SLURM_PROCID",
};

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
    // Launchers
    "LOCAL_RANK",
    "WORLD_SIZE",
    "LOCAL_WORLD_SIZE",
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "OMPI_COMM_WORLD_SIZE",
    "PMI_SIZE",
    "SLURM_JOB_ID",
    "SLURM_LOCALID",
    "SLURM_NTASKS",
};

bool environment_rank(uint32_t *rank) {
  for (size_t i = 0; i < COUNT_OF(rank_variables); i++) {
    const char *text = getenv(rank_variables[i]);
    uint64_t value;
    if (!text || !parse_number(&text, &value) || *text || value > UINT32_MAX) continue;
    *rank = (uint32_t)value;
    return true;
  }
  return false;
}

static void define_variables(const char *const *names, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const char *value = getenv(names[i]);
    if (!value || strlen(value) > MAX_VALUE_SIZE) continue;
    char key[64];
    snprintf(key, sizeof key, "env.%s", names[i]);
    define_property(key, value);
  }
}

void environment_define(void) {
  define_variables(kept_variables, COUNT_OF(kept_variables));
  define_variables(rank_variables, COUNT_OF(rank_variables));
}
