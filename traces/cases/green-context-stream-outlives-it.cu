// A stream of a green context is used after the partition was torn down.
#include "case.h"

int main() {
    cudaFree(nullptr);
    CUdevResource all, part; CUdevResourceDesc description; CUgreenCtx green; CUstream s;
    unsigned groups = 1;
    cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM);
    cuDevSmResourceSplitByCount(&part, &groups, &all, nullptr, 0, 16);
    cuDevResourceGenerateDesc(&description, &part, 1);
    cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
    cuGreenCtxStreamCreate(&s, green, CU_STREAM_NON_BLOCKING, 0);
    work<<<1, 1, 0, s>>>(device(MB), 0);
#ifndef FIXED
    cuGreenCtxDestroy(green); // cause: use-after-context-loss
#endif
    SHOW(cuStreamSynchronize(s)); // expect: use-after-context-loss
}
