// The main thread synchronises the device for its own long kernel. A worker sees its shorter one end long before.
#include <future>
#include "case.h"

int main() {
    cudaStream_t solve = stream(), side = stream();
    float *state = device(MB), *preview = device(MB);
    work<<<1, 1>>>(nullptr, 0);
    cudaDeviceSynchronize();
    std::promise<void> started, quit;
    std::thread worker([&] {
        work<<<1, 1, 0, side>>>(preview, 30);
        started.set_value();
        cudaStreamSynchronize(side);
        quit.get_future().wait();
    });
    started.get_future().wait();
    work<<<1, 1, 0, solve>>>(state, 120);
    cudaDeviceSynchronize();
    quit.set_value();
    worker.join();
}
