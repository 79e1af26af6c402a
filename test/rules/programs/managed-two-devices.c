// Frees plain and managed memory of device 0 while a kernel runs on device 1.
#include <standin.h>

int main(void) {
  CUcontext first, second;
  CUdeviceptr plain, managed;
  CUmodule module;
  CUfunction spin;
  unsigned long long ns = 300000000;
  void *arguments[] = {&ns};

  cuInit(0);
  cuCtxCreate(&first, NULL, 0, 0);
  cuMemAlloc(&plain, 4096);
  cuMemAllocManaged(&managed, 4096, 1);

  cuCtxCreate(&second, NULL, 0, 1);
  cuModuleLoadData(&module, "");
  cuModuleGetFunction(&spin, module, "spin");
  cuLaunchKernel(spin, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL);

  cuCtxPopCurrent(NULL);
  cuMemFree(plain);
  cuMemFree(managed);
  return 0;
}
