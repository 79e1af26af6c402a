#include <stdlib.h>
#include <string.h>

#include "driver.h"

enum { ATTRIBUTE_UNIFIED_ADDRESSING = 41, ATTRIBUTE_COMPUTE_MAJOR = 75, ATTRIBUTE_MANAGED_MEMORY = 83 };

static _Atomic bool initialised;
static CUresult (*_Atomic hook)(const char *);

static int setting(const char *variable, int otherwise) {
  const char *value = getenv(variable);
  return value ? atoi(value) : otherwise;
}

static int device_count(void) { return setting("STANDIN_DEVICES", 2); }

int api_version(void) { return setting("STANDIN_VERSION", 13000); }

void standin_set_hook(CUresult (*function)(const char *)) { hook = function; }

CUresult run_hook(const char *symbol) {
  CUresult (*function)(const char *) = hook;
  return function ? function(symbol) : CUDA_SUCCESS;
}

CUresult enter(const char *symbol) {
  TRY(run_hook(symbol));
  return initialised ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult check_device(CUdevice device) {
  return device >= 0 && device < device_count() && device < 8 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuInit(unsigned flags) {
  TRY(run_hook(__func__));
  if (flags) return CUDA_ERROR_INVALID_VALUE;
  initialised = true;
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
  TRY(run_hook(__func__));
  if (!version) return CUDA_ERROR_INVALID_VALUE;
  *version = api_version();
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
  ENTER();
  *count = device_count();
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  ENTER();
  TRY(check_device(ordinal));
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  ENTER();
  TRY(check_device(device));
  memccpy(name, "Stand-in GPU", 0, size);
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
  ENTER();
  TRY(check_device(device));
  *bytes = (size_t)16 << 30;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, int attribute, CUdevice device) {
  ENTER();
  TRY(check_device(device));
  bool supported = attribute == ATTRIBUTE_UNIFIED_ADDRESSING || attribute == ATTRIBUTE_MANAGED_MEMORY;
  *value = attribute == ATTRIBUTE_COMPUTE_MAJOR ? 9 : supported;
  return CUDA_SUCCESS;
}
