// nvcc flags: -lcublas
// The main thread synchronises the device for its own kernels, after a helper's old kernel, its upload and its cuBLAS call.
#include <cublas_v2.h>
#include <future>
#include "case.h"

int main() {
    cudaStream_t solve = stream(), side = stream();
    float *state = device(MB), *next = device(MB), *host = pinned(MB), half = 0.5f;
    cublasHandle_t blas;
    cublasCreate(&blas);
    cublasSetStream(blas, side);
    cublasSscal(blas, 1024, &half, next, 1);
    cudaDeviceSynchronize();
    work<<<1, 1>>>(nullptr, 0);
    cudaDeviceSynchronize();
    std::promise<void> prepared[3], solved[3];
    std::thread helper([&] {
        for (int step = 0; step < 3; step++) {
            if (step == 0) work<<<1, 1, 0, side>>>(next, 0);
            if (step == 1) cudaMemcpyAsync(next, host, MB, cudaMemcpyHostToDevice, side);
            if (step == 2) cublasSscal(blas, 1024, &half, next, 1);
            prepared[step].set_value();
            solved[step].get_future().wait();
        }
    });
    for (int step = 0; step < 3; step++) {
        prepared[step].get_future().wait();
        if (step == 0) usleep(200000);  // reads its input
        work<<<1, 1, 0, solve>>>(state, 60);
        cudaDeviceSynchronize();
        solved[step].set_value();
    }
    helper.join();
    cublasDestroy(blas);
}
