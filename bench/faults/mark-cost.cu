// What one mark costs, as JSON in nanoseconds: the recorder's three calls on the host, and the write on the GPU.
// Each figure is the median difference between paired rounds of launches, with a mark before each and with none.
#include <cuda.h>
#include <cuda_runtime.h>
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

constexpr int ROUNDS = 101, LAUNCHES = 200, PAGE = 4096;

__global__ void spin(long cycles) {
  for (long start = clock64(); clock64() - start < cycles;) continue;
}

struct Times {
  double host, gpu;
};

double now() {
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Times run_round(CUstream stream, CUdeviceptr word) {
  CUcontext context;
  CUevent begin, end;
  cuCtxGetCurrent(&context);
  cuEventCreate(&begin, 0);
  cuEventCreate(&end, 0);
  spin<<<1, 1, 0, stream>>>(6'000'000);  // so that the GPU finds all of the round queued
  cuEventRecord(begin, stream);
  double start = now();
  for (int i = 0; i < LAUNCHES; i++) {
    if (word) {
      CUstreamCaptureStatus status;
      unsigned long long id;
      cuStreamIsCapturing(stream, &status);
      cuCtxGetId(context, &id);
      cuStreamWriteValue32(stream, word, i, 0);
    }
    spin<<<132, 256, 0, stream>>>(20'000);
  }
  double host = now() - start;
  float ms = 0;
  cuEventRecord(end, stream);
  cuEventSynchronize(end);
  cuEventElapsedTime(&ms, begin, end);
  return {host / LAUNCHES, ms * 1e6 / LAUNCHES};
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

int main() {
  cudaFree(nullptr);
  void *page = mmap(nullptr, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CUdeviceptr word;
  if (cuMemHostRegister(page, PAGE, CU_MEMHOSTREGISTER_DEVICEMAP) || cuMemHostGetDevicePointer(&word, page, 0))
    return 1;
  std::vector<double> host, gpu;
  for (int round = 0; round < ROUNDS; round++) {
    Times bare = run_round(nullptr, 0), marked = run_round(nullptr, word);
    host.push_back(marked.host - bare.host);
    gpu.push_back(marked.gpu - bare.gpu);
  }
  printf("{\"hostNs\": %.0f, \"gpuNs\": %.0f}\n", median(host), median(gpu));
  return cudaDeviceSynchronize();
}
