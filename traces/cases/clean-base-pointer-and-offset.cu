// Each stream's kernel takes the buffer's base and an offset, as in the usual overlap example.
#include "case.h"

__global__ void add(float* base, size_t offset) { base[offset + threadIdx.x] += 1; }
int main() {
    constexpr size_t n = 1 << 16;
    float *data = device(4 * n * 4), *host = pinned(4 * n * 4);
    for (int i = 0; i < 4; i++) {
        cudaStream_t s = stream(cudaStreamDefault);
        cudaMemcpyAsync(data + i * n, host + i * n, n * 4, cudaMemcpyHostToDevice, s);
        add<<<1, 32, 0, s>>>(data, i * n);
        cudaMemcpyAsync(host + i * n, data + i * n, n * 4, cudaMemcpyDeviceToHost, s);
    }
    cudaDeviceSynchronize();
}
