// A double buffer waits on its event before the upload records it.
#include "case.h"

int main() {
    cudaStream_t upload = stream(), compute = stream();
    cudaEvent_t ready = event();
    float *data = device(MB), *host = pinned(MB);
#ifndef FIXED
    cudaStreamWaitEvent(compute, ready);
#endif
    cudaMemcpyAsync(data, host, MB, cudaMemcpyHostToDevice, upload); // cause: stream-race
    cudaEventRecord(ready, upload);
#ifdef FIXED
    cudaStreamWaitEvent(compute, ready);
#endif
    work<<<1, 1, 0, compute>>>(data, 0); // expect: stream-race
    cudaDeviceSynchronize();
}
