// A registered buffer is released as if cudaMallocHost had made it.
#include "case.h"

int main() {
    void* buffer = aligned_alloc(4096, MB);
    cudaHostRegister(buffer, MB, cudaHostRegisterDefault); // cause: mismatched-free
    cudaMemcpy(device(MB), buffer, MB, cudaMemcpyHostToDevice);
#ifdef FIXED
    SHOW(cudaHostUnregister(buffer));
#else
    SHOW(cudaFreeHost(buffer)); // expect: mismatched-free
#endif
}
