// A hand-built graph's copy node still names the buffer that a resize replaced.
#include "case.h"

int main() {
    float *in = device(MB), *out = device(MB), *bigger = device(2 * MB);
    cudaGraph_t graph; cudaGraphNode_t node; cudaGraphExec_t exec;
    cudaGraphCreate(&graph, 0);
    cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, out, in, MB, cudaMemcpyDeviceToDevice);
    cudaGraphInstantiate(&exec, graph);
    cudaStream_t s = stream();
    cudaGraphLaunch(exec, s);
    cudaStreamSynchronize(s);
    cudaFree(out); // cause: use-after-free
#ifdef FIXED
    SHOW(cudaGraphExecMemcpyNodeSetParams1D(exec, node, bigger, in, MB, cudaMemcpyDeviceToDevice));
#else
    SHOW(cudaGraphMemcpyNodeSetParams1D(node, bigger, in, MB, cudaMemcpyDeviceToDevice));
#endif
    SHOW(cudaGraphLaunch(exec, s)); // expect: use-after-free
    SHOW(cudaStreamSynchronize(s));
}
