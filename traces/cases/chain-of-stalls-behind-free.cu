// A free waits for another thread's kernel, and a third thread's allocation waits behind the free.
#include "case.h"

int main() {
    cudaStream_t s = stream();
    float *state = device(MB), *old = device(64 * MB);
    work<<<1, 1, 0, s>>>(state, 100);
    std::thread cleaner([&] {
#ifndef FIXED
        cudaFree(old); // expect: cross-thread-stall
#endif
    });
    usleep(10000);
    void* next;
#ifndef FIXED
    cudaMalloc(&next, 64 * MB); // expect: cross-thread-stall
#endif
    cleaner.join();
    cudaStreamSynchronize(s);
}
