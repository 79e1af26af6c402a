// A pool block is freed through the pointer that was rounded up for alignment.
#include "case.h"

int main() {
    cudaStream_t s = stream();
    char* block;
    cudaMallocAsync(&block, MB, s); // cause: free-interior-pointer
    char* payload = block + 256;
    cudaMemsetAsync(payload, 0, MB - 256, s);
#ifdef FIXED
    payload = block;
#endif
    SHOW(cudaFreeAsync(payload, s)); // expect: free-interior-pointer
    cudaStreamSynchronize(s);
}
