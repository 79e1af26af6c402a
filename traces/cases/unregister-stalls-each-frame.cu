// Each frame is registered and unregistered while the last one is still being processed.
#include "case.h"

int main() {
    cudaStream_t compute = stream(), upload = stream();
    float *state = device(MB), *input = device(MB);
    void* frame = aligned_alloc(4096, MB);
    for (int i = 0; i < 4; i++) {
        if (i == 0) cudaHostRegister(frame, MB, 0);
        work<<<1, 1, 0, compute>>>(state, 25); // cause: implicit-sync
        cudaMemcpyAsync(input, frame, MB, cudaMemcpyHostToDevice, upload);
        cudaStreamSynchronize(upload);
#ifndef FIXED
        cudaHostUnregister(frame); // expect: implicit-sync
        cudaHostRegister(frame, MB, 0);
#endif
    }
    cudaStreamSynchronize(compute);
}
