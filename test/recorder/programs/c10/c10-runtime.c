// The runtime functions whose answers PyTorch's allocator needs. A test adds the others, which only succeed.
#include "check.h"

int cudaGetDeviceCount(int *count) { return *count = 1, 0; }
int cudaGetDevice(int *device) { return *device = 0; }
int cudaStreamIsCapturing(void *stream, int *status) { return *status = 0; }
int cudaMemGetInfo(size_t *free, size_t *total) { return *free = 12345, *total = 1 << 30, 0; }
int cudaMalloc(CUdeviceptr *pointer, size_t size) { return size > 1 << 30 ? 2 : cuMemAlloc(pointer, size); }
