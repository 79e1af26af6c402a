#include <stdlib.h>
#include <string.h>

#include "driver.h"

typedef struct {
  const char *name;
  int since;
  void *function;
  bool per_thread_stream;
} Row;

// Like a profiler's wrapper, this has an address that no symbol names.
static CUresult unexported_event_synchronize(CUevent event) { return cuEventSynchronize(event); }

// A plain name stands for its newest version, as in programs.
#define ROW(name, since) \
  { #name, since, name, false }
#define VARIANT(name, since, function) \
  { #name, since, function, false }

// A later row wins.
static const Row rows[] = {
    ROW(cuGetProcAddress, 11030),
    VARIANT(cuGetProcAddress, 12000, cuGetProcAddress_v2),
    ROW(cuGetExportTable, 3000),
    ROW(cuInit, 2000),
    ROW(cuDriverGetVersion, 2020),
    ROW(cuDeviceGet, 2000),
    ROW(cuDeviceGetCount, 2000),
    ROW(cuDeviceGetName, 2000),
    ROW(cuDeviceGetAttribute, 2000),
    ROW(cuDeviceTotalMem, 3020),
    ROW(cuDevicePrimaryCtxRetain, 7000),
    ROW(cuDevicePrimaryCtxRelease, 11000),
    ROW(cuDevicePrimaryCtxReset, 11000),
    ROW(cuDevicePrimaryCtxGetState, 7000),
    VARIANT(cuCtxCreate, 3020, cuCtxCreate_v2),
    ROW(cuCtxCreate, 12050),
    ROW(cuCtxDestroy, 4000),
    ROW(cuCtxGetCurrent, 4000),
    ROW(cuCtxSetCurrent, 4000),
    ROW(cuCtxPushCurrent, 4000),
    ROW(cuCtxPopCurrent, 4000),
    ROW(cuCtxGetDevice, 2000),
    ROW(cuCtxSynchronize, 2000),
    VARIANT(cuCtxSynchronize, 13000, cuCtxSynchronize_v2),
    ROW(cuMemAlloc, 3020),
    ROW(cuMemAllocManaged, 6000),
    ROW(cuMemAllocHost, 3020),
    ROW(cuMemHostAlloc, 2020),
    ROW(cuMemAllocAsync, 11020),
    ROW(cuMemFree, 3020),
    VARIANT(cuMemFree, 99000, cuMemFree_v9),
    ROW(cuMemFreeHost, 2000),
    ROW(cuMemFreeAsync, 11020),
    ROW(cuMemGetAddressRange, 3020),
    ROW(cuPointerGetAttribute, 4000),
    ROW(cuPointerGetAttributes, 7000),
    ROW(cuMemcpyHtoD, 3020),
    ROW(cuMemcpyDtoH, 3020),
    ROW(cuMemcpyHtoDAsync, 3020),
    ROW(cuMemcpyDtoHAsync, 3020),
    ROW(cuMemsetD8, 3020),
    ROW(cuStreamCreate, 2000),
    ROW(cuStreamDestroy, 4000),
    ROW(cuStreamQuery, 2000),
    ROW(cuStreamSynchronize, 2000),
    {"cuStreamSynchronize", 7000, cuStreamSynchronize_ptsz, true},
    ROW(cuStreamWaitEvent, 3020),
    ROW(cuLaunchHostFunc, 10000),
    ROW(cuEventCreate, 2000),
    ROW(cuEventDestroy, 4000),
    ROW(cuEventRecord, 2000),
    ROW(cuEventQuery, 2000),
    VARIANT(cuEventSynchronize, 2000, unexported_event_synchronize),
    ROW(cuModuleLoadData, 2000),
    ROW(cuModuleUnload, 2000),
    ROW(cuModuleGetFunction, 2000),
    ROW(cuFuncGetName, 12030),
    ROW(cuFuncGetParamInfo, 12040),
    ROW(cuLaunchKernel, 4000),
    ROW(cuFutureSum, 99000),
};

static void *look_up(const char *name, int version, uint64_t flags) {
  void *function = NULL;
  bool per_thread_stream = flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  for (const Row *row = rows; row < rows + sizeof rows / sizeof *rows; row++) {
    if (strcmp(row->name, name) == 0 && row->since <= version && row->per_thread_stream <= per_thread_stream) {
      function = row->function;
    }
  }
  return function;
}

CUresult cuGetProcAddress(const char *name, void **function, int version, uint64_t flags) {
  if (!name || !function) return CUDA_ERROR_INVALID_VALUE;
  *function = look_up(name, version, flags);
  return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *status) {
  if (!name || !function) return CUDA_ERROR_INVALID_VALUE;
  *function = look_up(name, version, flags);
  if (status) *status = *function ? 0 : 1;
  return CUDA_SUCCESS;
}

// A table's first entry is its own address, by which a test can tell that it was not copied.
CUresult cuGetExportTable(const void **table, const void *uuid) {
  static const void *const only_table[] = {only_table, cuInit};
  TRY(run_hook(__func__));
  if (!table || !uuid) return CUDA_ERROR_INVALID_VALUE;
  *table = only_table;
  return CUDA_SUCCESS;
}

double cuFutureSum(long a, long b, long c, long d, long e, long f, long g, double h, double i) {
  return a + b + c + d + e + f + g + h + i;
}
