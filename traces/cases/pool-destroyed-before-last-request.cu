// A request allocates from a pool that was already destroyed.
#include "case.h"

int main() {
    cudaStream_t s = stream();
    cudaMemPoolProps props{};
    props.allocType = cudaMemAllocationTypePinned;
    props.location.type = cudaMemLocationTypeDevice;
    cudaMemPool_t pool;
    void* block = nullptr;
    cudaMemPoolCreate(&pool, &props);
#ifndef FIXED
    cudaMemPoolDestroy(pool); // cause: destroyed-handle
#endif
    SHOW(cudaMallocFromPoolAsync(&block, MB, pool, s)); // expect: destroyed-handle
    cudaFreeAsync(block, s);
    cudaStreamSynchronize(s);
}
