// A graph allocates and frees its own scratch, and a second one hands its block to the stream.
#include "case.h"

int main() {
    cudaStream_t s = stream();
    for (bool frees : {true, false}) {
        cudaGraph_t graph; cudaGraphExec_t exec; float* scratch;
        cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
        cudaMallocAsync(&scratch, MB, s);
        cudaMemsetAsync(scratch, 0, MB, s);
        work<<<1, 1, 0, s>>>(scratch, 0);
        if (frees) cudaFreeAsync(scratch, s);
        cudaStreamEndCapture(s, &graph);
        cudaGraphInstantiate(&exec, graph);
        cudaGraphDestroy(graph);
        for (int i = 0; i < 3; i++) {
            SHOW(cudaGraphLaunch(exec, s));
            if (frees) continue;
            work<<<1, 1, 0, s>>>(scratch, 0);
            SHOW(cudaFreeAsync(scratch, s));
        }
        cudaStreamSynchronize(s);
        cudaGraphExecDestroy(exec);
    }
}
