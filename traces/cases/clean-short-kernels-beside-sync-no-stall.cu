// The main thread waits for its own long kernel. A loader's last kernel is still unconfirmed, but all before it were short.
#include <future>
#include "case.h"

int main() {
    cudaStream_t solve = stream(), load = stream();
    float *state = device(MB), *chunk = device(MB), *staging = pinned(MB);
    work<<<1, 1>>>(nullptr, 0);
    cudaDeviceSynchronize();
    std::promise<void> loaded, quit;
    std::thread loader([&] {
        for (int i = 0; i < 12; i++) {
            cudaStreamSynchronize(load);  // the staging buffer is free again
            staging[0] = i;
            cudaMemcpyAsync(chunk, staging, MB, cudaMemcpyHostToDevice, load);
            work<<<1, 1, 0, load>>>(chunk, 0);
        }
        loaded.set_value();
        quit.get_future().wait();
    });
    loaded.get_future().wait();
    work<<<1, 1, 0, solve>>>(state, 120);
    cudaDeviceSynchronize();
    quit.set_value();
    loader.join();
}
