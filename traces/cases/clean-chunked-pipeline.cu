// Three streams upload, process and download their own chunks of one buffer.
#include "case.h"

__global__ void range(float* begin, float* end) { if (begin < end) *begin += 1; }
int main() {
    constexpr size_t n = 1 << 16;
    float *data = device(6 * n * 4), *host = pinned(6 * n * 4);
    cudaStream_t s[3] = {stream(), stream(), stream()};
    for (int i = 0; i < 6; i++) cudaMemcpyAsync(data + i * n, host + i * n, n * 4, cudaMemcpyHostToDevice, s[i % 3]);
    for (int i = 0; i < 6; i++) range<<<1, 1, 0, s[i % 3]>>>(data + i * n, data + (i + 1) * n);
    for (int i = 0; i < 6; i++) cudaMemcpyAsync(host + i * n, data + i * n, n * 4, cudaMemcpyDeviceToHost, s[i % 3]);
    cudaDeviceSynchronize();
    float *a = device(512), *b = device(512);
    cudaFree(b);
    range<<<1, 1>>>(a, a + 128);
    cudaDeviceSynchronize();
}
