// A logger thread synchronises the device to wait for its own small copy.
#include "case.h"

int main() {
    cudaStream_t train = stream(), log = stream();
    float *weights = device(MB), *metrics = device(MB), *host = pinned(MB);
    work<<<1, 1, 0, train>>>(weights, 100); // cause: cross-thread-stall
    std::thread([&] {
        cudaMemcpyAsync(host, metrics, 64, cudaMemcpyDeviceToHost, log);
#ifdef FIXED
        cudaStreamSynchronize(log);
#else
        cudaDeviceSynchronize(); // expect: cross-thread-stall
#endif
    }).join();
    cudaStreamSynchronize(train);
}
