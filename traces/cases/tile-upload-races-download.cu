// A tile is uploaded on one stream and read back on another, with nothing to order them.
#include "case.h"

int main() {
    cudaStream_t a = stream(), b = stream();
    float *block, *host = pinned(MB), *result = pinned(MB);
    cudaMallocAsync(&block, MB, a);
    cudaStreamSynchronize(a);
    cudaMemcpy2DAsync(block, 1024, host, 1024, 512, 256, cudaMemcpyHostToDevice, b); // cause: stream-race
#ifdef FIXED
    cudaStreamSynchronize(b);
#endif
    SHOW(cudaMemcpyAsync(result, block, 4096, cudaMemcpyDeviceToHost, a)); // expect: stream-race
    cudaDeviceSynchronize();
    cudaFreeAsync(block, a);
}
