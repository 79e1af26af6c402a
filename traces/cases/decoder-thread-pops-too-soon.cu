// A decoder pops its context before its last copy.
#include "case.h"

int main() {
    CUcontext context;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&context, 0);
    std::thread([&] {
        CUdeviceptr frame; char host[64];
        cuCtxPushCurrent(context);
        cuMemAlloc(&frame, MB);
#ifndef FIXED
        cuCtxPopCurrent(nullptr); // cause: no-current-context
#endif
        SHOW(cuMemcpyDtoH(host, frame, sizeof host)); // expect: no-current-context
        SHOW(cuMemFree(frame));
#ifdef FIXED
        cuCtxPopCurrent(nullptr);
#endif
    }).join();
    cuDevicePrimaryCtxRelease(0);
}
