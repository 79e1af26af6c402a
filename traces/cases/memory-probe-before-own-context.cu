// A start-up probe through the runtime makes a primary context that the program never uses.
#include "case.h"

int main() {
    size_t available, total;
#ifndef FIXED
    SHOW(cudaMemGetInfo(&available, &total)); // expect: stray-context
#endif
    CUcontext context; CUdeviceptr frame;
    cuInit(0);
    cuCtxCreate(&context, nullptr, 0, 0);
    cuMemGetInfo(&available, &total);
    cuMemAlloc(&frame, MB);
    cuMemsetD8(frame, 0, MB);
    cuMemFree(frame);
    cuCtxDestroy(context);
}
