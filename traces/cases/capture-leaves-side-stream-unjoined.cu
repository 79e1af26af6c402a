// A captured step forks a side stream and never joins it.
#include "case.h"

int main() {
    cudaStream_t s = stream(), side = stream();
    cudaEvent_t fork = event(), join = event();
    float *a = device(MB), *b = device(MB);
    cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal); // cause: capture-violation
    work<<<1, 1, 0, s>>>(a, 0);
    cudaEventRecord(fork, s);
    cudaStreamWaitEvent(side, fork);
    cudaMemsetAsync(b, 0, MB, side);
    cudaEventRecord(join, side);
#ifdef FIXED
    cudaStreamWaitEvent(s, join);
#endif
    cudaGraph_t graph;
    SHOW(cudaStreamEndCapture(s, &graph)); // expect: capture-violation
}
