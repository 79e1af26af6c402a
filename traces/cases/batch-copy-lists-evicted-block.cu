// A batch of cache blocks is swapped out after one of them was evicted.
#include "case.h"

int main() {
    cudaStream_t s = stream();
    void *from[3], *to[3];
    size_t sizes[3] = {MB, MB, MB}, first = 0, count = 3;
    for (int i = 0; i < 3; i++) from[i] = device(4 * MB), to[i] = pinned(MB);
    cudaFree(from[2]); // cause: use-after-free
#ifdef FIXED
    count--;
#endif
    cudaMemcpyAttributes attributes{};
    attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    SHOW(cudaMemcpyBatchAsync(to, from, sizes, count, &attributes, &first, 1, s)); // expect: use-after-free
    SHOW(cudaStreamSynchronize(s));
}
