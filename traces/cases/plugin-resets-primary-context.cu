// A plug-in cleans up by resetting the primary context, under the host program's buffers.
#include "case.h"

static void run_plugin() {
    CUcontext context;
    cuDevicePrimaryCtxRetain(&context, 0);
#ifndef FIXED
    cuDevicePrimaryCtxReset(0); // cause: use-after-context-loss
#endif
    cuDevicePrimaryCtxRelease(0);
}
int main() {
    float *weights = device(MB), host[16];
    run_plugin();
    cudaSetDevice(0);
    SHOW(cudaMemcpy(host, weights, sizeof host, cudaMemcpyDeviceToHost)); // expect: use-after-context-loss
    SHOW(cudaFree(weights));
}
