// An asynchronous upload names no stream, so it and its synchronise wait for a kernel on a blocking stream.
#include "case.h"

int main() {
    cudaStream_t compute = stream(cudaStreamDefault), upload = nullptr;
#ifdef FIXED
    upload = stream();
#endif
    float *current = device(MB), *next = device(MB), *host = pinned(MB);
    work<<<1, 1, 0, compute>>>(current, 80); // cause: default-stream-stall
    cudaMemcpyAsync(next, host, MB, cudaMemcpyHostToDevice, upload);
    cudaStreamSynchronize(upload); // expect: default-stream-stall
    cudaStreamSynchronize(compute);
}
