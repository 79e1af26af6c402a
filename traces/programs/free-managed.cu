// Frees managed memory in stream order, which driver 580 refuses and driver 595 accepts.
#include <cuda.h>

#include <cstdio>

int main() {
  CUcontext context;
  CUdeviceptr values;
  cuInit(0);
  cuCtxCreate(&context, nullptr, 0, 0);
  cuMemAllocManaged(&values, 4096, CU_MEM_ATTACH_GLOBAL);
  printf("cuMemFreeAsync -> %d\n", cuMemFreeAsync(values, nullptr));
  cuCtxSynchronize();
  cuCtxDestroy(context);
}
