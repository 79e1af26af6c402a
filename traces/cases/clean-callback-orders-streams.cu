// The host learns from a callback, and then from polling, that a stream has finished.
#include "case.h"

#include <atomic>
int main() {
    static std::atomic<bool> done;
    cudaStream_t a = stream(), b = stream();
    float *data = device(MB), *host = pinned(MB);
    cudaMemcpyAsync(data, host, MB, cudaMemcpyHostToDevice, a);
    cudaLaunchHostFunc(a, [](void*) { done = true; }, nullptr);
    while (!done) {}
    cudaMemsetAsync(data, 0, MB, b);
    while (cudaStreamQuery(b) == cudaErrorNotReady) {}
    cudaMemcpyAsync(host, data, MB, cudaMemcpyDeviceToHost, a);
    cudaStreamDestroy(a);
    cudaDeviceSynchronize();
    cudaMemsetAsync(data, 0, MB, stream(cudaStreamDefault));
    cudaMemcpy(host, data, MB, cudaMemcpyDeviceToHost);
}
