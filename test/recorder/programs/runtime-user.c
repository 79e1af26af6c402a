// Allocates through the runtime, and frees through a driver function that the runtime looked up for it.
#include "check.h"
#include "standin_runtime.h"

int main(void) {
  void *pointer;
  __typeof__(&cuMemFree) driver_free;
  OK(cudaMalloc(&pointer, 16));
  OK(cudaGetDriverEntryPointByVersion("cuMemFree", (void **)&driver_free, 12000, 0, NULL));
  OK(driver_free((CUdeviceptr)pointer));
}
