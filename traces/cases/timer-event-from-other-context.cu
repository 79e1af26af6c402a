// A timer's event, made in one session's context, is recorded on another session's stream.
#include "case.h"

int main() {
    CUcontext first, second; CUevent timer; CUstream s;
    cuInit(0);
    cuCtxCreate(&first, nullptr, 0, 0);
    cuEventCreate(&timer, 0); // cause: wrong-context
    cuCtxPopCurrent(nullptr);
    cuCtxCreate(&second, nullptr, 0, 0);
    cuStreamCreate(&s, 0);
#ifdef FIXED
    cuEventCreate(&timer, 0);
#endif
    SHOW(cuEventRecord(timer, s)); // expect: wrong-context
    SHOW(cuEventSynchronize(timer));
    cuCtxDestroy(second);
    cuCtxDestroy(first);
}
