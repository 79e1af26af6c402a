// `crashes NAME` crashes on the host in one way. A comment names the ways that end at its line.
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <thrust/device_vector.h>

#include <cstdio>
#include <cstring>
#include <memory>
#include <string>
#include <thread>

constexpr size_t MiB = 1 << 20;

static float *device(size_t bytes) {
  float *memory = nullptr;
  cudaMalloc(&memory, bytes);
  return memory;
}

static float *pinned(size_t bytes) {
  float *memory = nullptr;
  cudaMallocHost(&memory, bytes);
  return memory;
}

static float *managed(size_t bytes) {
  float *memory = nullptr;
  cudaMallocManaged(&memory, bytes);
  return memory;
}

__attribute__((noinline)) static void print(void *values) {
  printf("%f\n", ((volatile float *)values)[5]);  // thread callback pool freed-pinned freed-managed reset null
}

__attribute__((noinline)) static void fill(volatile float *values, size_t count) {
  for (size_t i = 0; i < count; i++) values[i] = 1;  // overrun overrun-small overrun-managed
}

__global__ void store(float *values) { *values = 1; }

int main(int, char **words) {
  std::string name = words[1];
  static float copy[1024];
  if (name == "memcpy") memcpy(copy, device(4096), name.size() * 100), print(copy);  // memcpy
  if (name == "thread") std::thread(print, device(4096)).join();
  if (name == "callback") cudaLaunchHostFunc(nullptr, print, device(4096)), cudaDeviceSynchronize();
  if (name == "pool") {
    void *values;
    cudaMallocAsync(&values, 4096, nullptr);
    print(values);
  }
  if (name == "freed-pinned" || name == "freed-managed" || name == "reset") {
    float *values = name == "freed-managed" ? managed(8 * MiB) : pinned(8 * MiB);
    if (name == "freed-pinned") cudaFreeHost(values);
    if (name == "freed-managed") cudaFree(values);
    if (name == "reset") cudaDeviceReset();
    print(values);
  }
  if (name == "overrun") fill(pinned(4 * MiB), 4 * MiB);
  if (name == "overrun-small") fill(pinned(MiB), MiB);
  if (name == "overrun-managed") fill(managed(3 * MiB), 3 * MiB);
  if (name == "free-device") free(device(4096));                                 // free-device
  if (name == "free-second-device") device(4096), free(device(4096));            // free-second-device
  if (name == "free-managed") free(managed(4096));                               // free-managed
  if (name == "free-second-managed") managed(4096), free(managed(4096));         // free-second-managed
  if (name == "delete-second-pinned") pinned(4096), delete[] pinned(4096);       // delete-second-pinned
  if (name == "delete-after-data") fill(pinned(4096), 1024), delete[] pinned(4096);  // delete-after-data
  if (name == "realloc") pinned(4096), print(realloc(pinned(4096), 8192));       // realloc
  if (name == "owner") std::unique_ptr<float[]>(pinned(4096)).reset();           // owner
  if (name == "null") print(device(MiB * MiB));
  if (name == "scalar") {
    cublasHandle_t handle;
    cublasCreate(&handle);
    cublasSscal(handle, 1024, device(4), device(4096), 1);  // scalar
  }
  if (name == "exception") thrust::device_vector<char> huge(MiB * MiB);
  if (name == "after-fault") {
    store<<<1, 1>>>(nullptr);
    if (cudaDeviceSynchronize() != cudaSuccess) abort();
  }
  puts("survived");
}
