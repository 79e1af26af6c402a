// A table is uploaded with the size of the host's larger copy.
#include "case.h"

static const char* ptx = ".version 7.0\n.target sm_70\n.address_size 64\n.visible .global .align 4 .b8 table[1024];";
int main() {
    cudaFree(nullptr);
    CUmodule module; CUdeviceptr table; size_t bytes;
    static char host[4096];
    cuModuleLoadData(&module, ptx);
    cuModuleGetGlobal(&table, &bytes, module, "table"); // cause: out-of-bounds
#ifndef FIXED
    bytes = sizeof host;
#endif
    SHOW(cuMemcpyHtoD(table, host, bytes)); // expect: out-of-bounds
    cuModuleUnload(module);
}
