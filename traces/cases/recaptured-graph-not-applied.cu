// A step is captured again with a new workspace, but the executable graph is never updated.
#include "case.h"

static cudaGraph_t capture(cudaStream_t s, float* workspace) {
    cudaGraph_t graph;
    cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
    work<<<1, 1, 0, s>>>(workspace, 0);
    cudaStreamEndCapture(s, &graph);
    return graph;
}
int main() {
    cudaStream_t s = stream();
    float* old = device(MB);
    cudaGraphExec_t exec;
    cudaGraphInstantiate(&exec, capture(s, old));
    cudaFree(old); // cause: use-after-free
    cudaGraph_t next = capture(s, device(MB));
#ifdef FIXED
    cudaGraphExecUpdateResultInfo info;
    SHOW(cudaGraphExecUpdate(exec, next, &info));
#endif
    cudaGraphDestroy(next);
    SHOW(cudaGraphLaunch(exec, s)); // expect: use-after-free
    SHOW(cudaStreamSynchronize(s));
}
