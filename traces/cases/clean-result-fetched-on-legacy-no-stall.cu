// A plain copy waits for the long kernel on its own stream. The short one on a blocking stream is long over.
#include "case.h"

int main() {
    cudaStream_t side = stream(cudaStreamDefault);
    float *state = device(MB), *histogram = device(MB), *host = pinned(MB);
    work<<<1, 1, 0, side>>>(histogram, 0);
    work<<<1, 1>>>(state, 80);
    cudaMemcpy(host, state, 64, cudaMemcpyDeviceToHost);
}
