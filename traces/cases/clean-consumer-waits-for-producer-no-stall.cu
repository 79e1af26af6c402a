// A consumer means to wait for a producer thread: by its event, by its stream, and through a stream that waits for it.
#include <future>
#include "case.h"

int main() {
    cudaStream_t produce = stream(), consume = stream();
    cudaEvent_t ready = event();
    float* frame = device(MB);
    work<<<1, 1>>>(nullptr, 0);
    cudaDeviceSynchronize();
    std::promise<void> queued[3], taken[3];
    std::thread producer([&] {
        for (int i = 0; i < 3; i++) {
            work<<<1, 1, 0, produce>>>(frame, 60);
            cudaEventRecord(ready, produce);
            queued[i].set_value();
            taken[i].get_future().wait();
        }
    });
    queued[0].get_future().wait();
    cudaEventSynchronize(ready);
    taken[0].set_value();

    queued[1].get_future().wait();
    cudaStreamSynchronize(produce);
    taken[1].set_value();

    queued[2].get_future().wait();
    cudaStreamWaitEvent(consume, ready);
    work<<<1, 1, 0, consume>>>(frame, 0);
    cudaStreamSynchronize(consume);
    taken[2].set_value();
    producer.join();
}
