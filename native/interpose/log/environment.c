#include "log/environment.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/lock.h"
#include "base/system.h"
#include "log/definitions.h"
#include "log/options.h"
#include "resolve/loader.h"

enum { MAX_VALUE_SIZE = 4096, NOTICE_REACH = 4 << 20 };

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

// Defines the first version, such as 580.178.04 or 550.67, that follows a space or a dot in `text`.
static bool define_version(const char *key, const char *text) {
  for (const char *at = text; *at; at++) {
    size_t digits = strspn(at, "0123456789");
    if (digits < 3 || at[digits] != '.' || (at > text && at[-1] != ' ' && at[-1] != '.')) continue;
    char version[32];
    snprintf(version, sizeof version, "%.*s", (int)strspn(at, "0123456789."), at);
    define_property(key, version);
    return true;
  }
  return false;
}

// For a driver that was copied to a name without its version. The notice is near the start of its constants.
static void define_version_from_notice(const Object *driver) {
  static const char notice[] = ". Copyright (C) ";
  for (const ElfW(Phdr) *segment = driver->segments; segment < driver->segments + driver->segment_count; segment++) {
    if (segment->p_type != PT_LOAD || segment->p_flags != PF_R) continue;
    const char *start = (const char *)(driver->bias + segment->p_vaddr);
    size_t size = segment->p_filesz < NOTICE_REACH ? segment->p_filesz : NOTICE_REACH;
    const char *end = memmem(start, size, notice, strlen(notice));
    const char *space = end ? memrchr(start, ' ', (size_t)(end - start)) : NULL;
    if (!space) continue;
    char text[32];
    snprintf(text, sizeof text, "%.*s", (int)(end - space), space);
    if (define_version("driver.version", text)) return;
  }
}

static void define_kernel_module(void) {
  char text[256];
  if (!system_read_line("/sys/module/nvidia/version", text, sizeof text)) {
    system_read_line("/proc/driver/nvidia/version", text, sizeof text);
  }
  define_version("kernelModule.version", text);
}

static void resolve_links(const char *path, char *resolved, size_t size) {
  char link[32];
  int fd = system_open(path, O_PATH);
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  if (!system_read_link(link, resolved, size)) snprintf(resolved, size, "%s", path);
  if (fd >= 0) system_close(fd);
}

void environment_define_driver(void) {
  static char path[PATH_MAX];
  Object driver;
  if (!loaded_library(DRIVER_SONAME, &driver)) return;
  recorder_lock();
  resolve_links(driver.name, path, sizeof path);
  define_property("driver.path", path);
  if (!define_version("driver.version", basename(path))) define_version_from_notice(&driver);
  recorder_unlock();
  define_kernel_module();
}
