// A kernel's first launch queues behind another thread's plain copy. Its module is loaded, so the copy is to blame.
#include "case.h"

__global__ void scale(float* p) { p[0] *= 2; }

int main() {
    cudaStream_t train = stream(cudaStreamDefault), serve = stream();
    float *weights = device(MB), *frame = device(MB), *loss = pinned(MB);
    work<<<1, 1>>>(nullptr, 0);
    cudaDeviceSynchronize();
    std::thread trainer([&] {
        work<<<1, 1, 0, train>>>(weights, 120);
#ifdef FIXED
        cudaMemcpyAsync(loss, weights, 4, cudaMemcpyDeviceToHost, train);
        cudaStreamSynchronize(train);
#else
        cudaMemcpy(loss, weights, 4, cudaMemcpyDeviceToHost); // cause: cross-thread-stall
#endif
    });
    usleep(20000);
    scale<<<1, 1, 0, serve>>>(frame); // expect: cross-thread-stall
    cudaStreamSynchronize(serve);
    trainer.join();
}
