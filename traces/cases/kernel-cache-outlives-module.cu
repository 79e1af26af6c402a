// A JIT cache keeps a function after its module was unloaded.
#include "case.h"

static const char* ptx = ".version 7.0\n.target sm_70\n.address_size 64\n.visible .entry noop() { ret; }";
int main() {
    cudaFree(nullptr);
    CUmodule module; CUfunction cached;
    cuModuleLoadData(&module, ptx);
    cuModuleGetFunction(&cached, module, "noop");
#ifndef FIXED
    cuModuleUnload(module); // cause: destroyed-handle
#endif
    SHOW(cuLaunchKernel(cached, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr)); // expect: destroyed-handle
    cuCtxSynchronize();
}
