// cuBLAS and Thrust work on the program's stream, and the device is reset between two rounds.
#include "case.h"

// nvcc flags: -lcublas
#include <cublas_v2.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
int main() {
    for (int round = 0; round < 2; round++) {
        {
            thrust::device_vector<float> x(4096, 1.0f);
            cublasHandle_t blas; float norm;
            cudaStream_t s = stream(cudaStreamDefault);
            cublasCreate(&blas);
            cublasSetStream(blas, s);
            for (int i = 0; i < 150; i++) {
                cublasSnrm2(blas, 4096, x.data().get(), 1, &norm);
                norm += thrust::reduce(x.begin(), x.end());
            }
            cublasDestroy(blas);
            cudaStreamDestroy(s);
        }
        cudaDeviceReset();
    }
}
