// Ways to run out of memory, and to cope with it. The argument names one. `cache` and `crowded` fill the device.
#include <cuda_runtime.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

constexpr size_t MIB = 1 << 20, GIB = 1 << 30;

__global__ void fill(float *values) { values[threadIdx.x] = 1; }

void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(result));
  exit(1);
}

void use(float *values) {
  fill<<<1, 32>>>(values);
  check(cudaDeviceSynchronize());
}

// Every request's result stays, until the next one's scratch space is refused.
void cache() {
  float *weights, *scratch, *result;
  check(cudaMalloc(&weights, 40 * GIB));
  std::vector<float *> results;
  for (int request = 0; request < 1000; request++) {
    check(cudaMalloc(&scratch, 2 * GIB));  // expect: cache
    check(cudaMalloc(&result, GIB));       // holds: cache
    use(result);
    results.push_back(result);
    check(cudaFree(scratch));
  }
}

void pool() {
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, 0};
  properties.maxSize = 256 * MIB;
  cudaMemPool_t frames;
  check(cudaMemPoolCreate(&frames, &properties));
  for (int step = 0; step < 1000; step++) {
    float *frame;
    check(cudaMallocFromPoolAsync(&frame, 8 * MIB, frames, 0));  // expect, holds: pool
    use(frame);
  }
}

void pinned() {
  float *device, *staging;
  check(cudaMalloc(&device, 64 * MIB));
  check(cudaMallocHost(&staging, 16 * MIB));  // holds: pinned
  use(device);
  check(cudaMallocHost(&staging, GIB << 20));  // expect: pinned
}

void overflow() {
  int rows = 50000, count = (int)(rows * (unsigned)rows);
  float *matrix;
  check(cudaMalloc(&matrix, count * sizeof(float)));  // expect: overflow
}

// The largest batch that fits, from far above.
void search() {
  float *batch;
  size_t bytes = GIB << 12;
  while (cudaMalloc(&batch, bytes) != cudaSuccess) bytes /= 16;
  cudaGetLastError();
  use(batch);
  check(cudaFree(batch));
}

// A child takes most of the device first.
void crowded() {
  int ready[2], done[2];
  char byte = 0;
  float *memory;
  if (pipe(ready) || pipe(done)) exit(2);
  if (fork() == 0) {
    size_t available, total;
    close(done[1]);
    check(cudaMemGetInfo(&available, &total));
    check(cudaMalloc(&memory, available - 4 * GIB));
    if (write(ready[1], &byte, 1) == 1) _exit(read(done[0], &byte, 1));
  }
  close(ready[1]);
  if (read(ready[0], &byte, 1) != 1) exit(2);
  check(cudaMalloc(&memory, GIB));  // holds: crowded
  use(memory);
  check(cudaMalloc(&memory, 8 * GIB));  // expect: crowded
}

int main(int, char **arguments) {
  std::map<std::string, void (*)()> programs = {{"cache", cache},       {"pool", pool},     {"pinned", pinned},
                                                {"overflow", overflow}, {"search", search}, {"crowded", crowded}};
  programs.at(arguments[1])();
}
