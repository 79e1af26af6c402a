// Raising the stack limit waits for a worker's kernel. The later synchronise waits only for the main thread's own.
#include <future>
#include "case.h"

int main() {
    cudaStream_t background = stream(), own = stream();
    float *index = device(MB), *tree = device(MB);
#ifdef FIXED
    cudaDeviceSetLimit(cudaLimitStackSize, 4096);
#endif
    work<<<1, 1>>>(nullptr, 0);
    cudaDeviceSynchronize();
    std::promise<void> started, quit;
    std::thread worker([&] {
        work<<<1, 1, 0, background>>>(index, 60); // cause: cross-thread-stall
        started.set_value();
        quit.get_future().wait();
    });
    started.get_future().wait();
#ifdef FIXED
    work<<<1, 1, 0, own>>>(tree, 150);
    cudaStreamSynchronize(own);
#else
    cudaDeviceSetLimit(cudaLimitStackSize, 4096); // expect: cross-thread-stall
    work<<<1, 1, 0, own>>>(tree, 150);
    cudaDeviceSynchronize();
#endif
    quit.set_value();
    worker.join();
}
