// The main thread joins its workers and then waits for everything that they queued.
#include "case.h"

int main() {
    std::vector<std::thread> workers;
    float* parts[3] = {device(MB), device(MB), device(MB)};
    work<<<1, 1>>>(nullptr, 0);
    cudaDeviceSynchronize();
    for (float* part : parts) workers.emplace_back([=] { work<<<1, 1, 0, stream()>>>(part, 60); });
    for (auto& worker : workers) worker.join();
    cudaDeviceSynchronize();
    cudaFreeHost(pinned(256 * MB));
    for (float* part : parts) cudaFree(part);
}
