// A pool block is freed on the stream that made it while another stream still copies from it.
#include "case.h"

int main() {
    cudaStream_t producer = stream(), consumer = stream();
    float *block, *host = pinned(MB);
    cudaEvent_t ready = event(), read = event();
    cudaMallocAsync(&block, MB, producer);
    work<<<1, 1, 0, producer>>>(block, 1);
    cudaEventRecord(ready, producer);
    cudaStreamWaitEvent(consumer, ready);
    cudaMemcpyAsync(host, block, MB, cudaMemcpyDeviceToHost, consumer); // cause: stream-race
    cudaEventRecord(read, consumer);
#ifdef FIXED
    cudaStreamWaitEvent(producer, read);
#endif
    SHOW(cudaFreeAsync(block, producer)); // expect: stream-race
    SHOW(cudaDeviceSynchronize());
}
