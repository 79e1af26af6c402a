// A view struct, passed by value, points into a pool block that was freed earlier on the same stream.
#include "case.h"

struct View { int rows; float* data; size_t stride; };
__global__ void touch(int step, View view) { view.data[0] = step; }
int main() {
    cudaStream_t s = stream();
    float* block;
    cudaMallocAsync(&block, MB, s);
    View view{16, block + 1024, 64};
#ifndef FIXED
    cudaFreeAsync(block, s); // cause: use-after-free
#endif
    touch<<<1, 1, 0, s>>>(1, view); // expect: use-after-free
    cudaStreamSynchronize(s);
}
