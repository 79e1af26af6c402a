// With per-thread default streams, joining the uploader does not order its copy before the download.
#include "case.h"

// nvcc flags: --default-stream per-thread
int main() {
    float *data = device(MB), *in = pinned(MB), *out = pinned(MB);
    std::thread([&] {
        cudaMemcpyAsync(data, in, MB, cudaMemcpyHostToDevice); // cause: stream-race
#ifdef FIXED
        cudaStreamSynchronize(0);
#endif
    }).join();
    SHOW(cudaMemcpy(out, data, MB, cudaMemcpyDeviceToHost)); // expect: stream-race
}
