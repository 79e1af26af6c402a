// A worker thread calls the runtime without making the program's context current.
#include "case.h"

int main() {
    CUcontext context; CUdeviceptr frame;
    cuInit(0);
    cuCtxCreate(&context, nullptr, 0, 0);
    cuMemAlloc(&frame, MB);
    std::thread([&] {
#ifdef FIXED
        cuCtxSetCurrent(context);
#endif
        SHOW(cudaMemset((void*)frame, 0, MB)); // expect: stray-context
        cudaDeviceSynchronize();
    }).join();
    cuMemFree(frame);
    cuCtxDestroy(context);
}
