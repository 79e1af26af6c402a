// A loader thread allocates while the main thread captures in global mode.
#include "case.h"

int main() {
    cudaStream_t s = stream();
    float* data = device(MB);
    auto mode = cudaStreamCaptureModeGlobal;
#ifdef FIXED
    mode = cudaStreamCaptureModeThreadLocal;
#endif
    cudaStreamBeginCapture(s, mode); // cause: capture-violation
    work<<<1, 1, 0, s>>>(data, 0);
    std::thread([] {
        void* batch;
        SHOW(cudaMalloc(&batch, MB)); // expect: capture-violation
    }).join();
    work<<<1, 1, 0, s>>>(data, 0);
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t exec = nullptr;
    SHOW(cudaStreamEndCapture(s, &graph));
    SHOW(cudaGraphInstantiate(&exec, graph));
}
