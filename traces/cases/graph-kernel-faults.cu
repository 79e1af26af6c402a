// A kernel inside a graph writes through a null pointer, and the fault surfaces at a later event.
#include "case.h"

__global__ void store(float* p) { *p = 1; }
int main() {
    cudaStream_t s = stream();
    cudaEvent_t done = event();
    float* out = nullptr;
#ifdef FIXED
    out = device(MB);
#endif
    cudaGraph_t graph; cudaGraphExec_t exec;
    cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
    work<<<1, 1, 0, s>>>(nullptr, 2);
    store<<<1, 1, 0, s>>>(out);
    cudaStreamEndCapture(s, &graph);
    cudaGraphInstantiate(&exec, graph);
    cudaGraphLaunch(exec, s); // cause: context-poisoned
    cudaEventRecord(done, s);
    SHOW(cudaEventSynchronize(done)); // expect: context-poisoned
    SHOW(cudaGraphExecDestroy(exec));
    SHOW(cudaStreamDestroy(s));
}
