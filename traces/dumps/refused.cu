// Calls that the driver refuses, and says why in its log.
#include <cuda.h>
#include <cuda_runtime.h>

__global__ void fill(float* values) { values[threadIdx.x] = 1; }

int main() {
  float* values;
  CUmodule module;
  cudaMalloc(&values, 1 << 20);
  fill<<<1, 2048>>>(values);
  fill<<<1, 32, 1 << 20>>>(values);
  cudaMemcpy(values, values + 1024, 4 << 20, cudaMemcpyDeviceToDevice);
  cuModuleLoadData(&module, ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry broken() { nonsense; }");
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaStreamSynchronize(stream);
  cudaStreamEndCapture(stream, &graph);
  cudaFree(values + 1);
  cudaFree(values);
}
