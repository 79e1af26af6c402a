// `pointers NAME` gives a kernel a host pointer in one way. A comment names the ways whose launch is on its line.
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>

#include <cstdio>
#include <string>
#include <thread>
#include <vector>

struct View {
  int count;
  float *values;
};

struct Mirror {
  float *onHost, *onDevice;
};

__device__ float table[256];

__global__ void scale(float *out, const float *in, int count) {
  if (threadIdx.x < count) out[threadIdx.x] = 2 * in[threadIdx.x];
}
__global__ void scaleView(float *out, View in) { out[threadIdx.x] = 2 * in.values[threadIdx.x]; }
__global__ void clear(Mirror mirror) { mirror.onDevice[threadIdx.x] = 0; }
__global__ void tag(void **out, void *owner) { *out = owner; }
template <class Body>
__global__ void each(Body body) {
  body(threadIdx.x);
}

struct Field {
  float *values;
  void clear() {
    each<<<1, 32>>>([=] __device__(int i) { values[i] = 0; });  // this
  }
};

static float *out;

static void launch(const float *in, int count = 32, cudaStream_t stream = nullptr) {
  scale<<<1, 32, 0, stream>>>(out, out, 32);
  scale<<<1, 32, 0, stream>>>(out, in, count);  // stack large thread symbol neighbour later graph unused
  for (int i = 0; i < 20; i++) scale<<<1, 32, 0, stream>>>(out, out, 32);
}

int main(int, char **words) {
  std::string name = words[1];
  float onStack[32] = {};
  std::vector<float> small(1024), other(4096), large(1 << 22);
  cudaMalloc(&out, 4096);
  if (name == "stack") launch(onStack);
  if (name == "large") launch(std::vector<float>(1 << 18).data());
  if (name == "thread") std::thread([] { launch(new float[32]); }).join();
  if (name == "symbol") launch(table);
  if (name == "unused") launch(small.data(), 0);
  if (name == "later") launch(small.data(), 0), cudaDeviceSynchronize(), launch(small.data());
  if (name == "neighbour" || name == "clean-registered") {
    cudaHostRegister(other.data() + 2048, 4096, cudaHostRegisterDefault);
    launch(name == "neighbour" ? small.data() : other.data() + 2048);
    cudaHostUnregister(other.data() + 2048);
  }
  if (name == "graph") {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
    launch(large.data(), 32, cudaStreamPerThread);
    cudaStreamEndCapture(cudaStreamPerThread, &graph);
    cudaGraphInstantiate(&executable, graph);
    cudaGraphLaunch(executable, cudaStreamPerThread);
  }
  if (name == "member") {
    launch(out);
    scaleView<<<1, 32>>>(out, {32, small.data()});  // member
    launch(out);
  }
  if (name == "this") Field{out}.clear();
  if (name == "thrust") thrust::fill(thrust::cuda::par_nosync, small.data(), small.data() + 1024, 1.f);  // thrust
  if (name == "blas" || name == "clean-blas") {
    cublasHandle_t handle;
    cublasCreate(&handle);
    float *factors = new float[2]{1, 0}, *a = name == "blas" ? small.data() : out;
    cublasSaxpy(handle, 256, factors, a, 1, out + 512, 1);  // blas
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 16, 16, 16, factors, out, 16, out, 16, factors + 1, out + 512, 16);
    cublasDestroy(handle);
  }
  if (name == "clean-mirror" || name == "innocent") clear<<<1, 32>>>({small.data(), out});
  if (name == "clean-tag" || name == "innocent") tag<<<1, 1>>>((void **)out, &small);
  if (name == "innocent") launch(nullptr);
  printf("%d\n", cudaDeviceSynchronize());
  cudaFree(out);
}
