// A kernel in a module of its own, which is loaded only when it is first launched.
__global__ void fresh() {}

void launch_fresh(cudaStream_t stream) { fresh<<<1, 1, 0, stream>>>(); }
