// scenes NAME: one kernel among hundreds faults or hangs, on the line that is marked with the scene's name. The others
// print what marks must not change.
#include <cuda.h>
#include <cuda_runtime.h>
#include <unistd.h>

#include <atomic>
#include <cassert>
#include <cstdio>
#include <map>
#include <string>
#include <thread>
#include <vector>

__device__ long wild = 1L << 40;

__device__ void wait(long cycles) {
  for (long start = clock64(); clock64() - start < cycles;) continue;
}

__global__ void busy() { wait(200'000); }
__global__ void stray(int *table) { table[wild] = 1; }
__global__ void checked() { assert(wild < 64); }
__global__ void spin() { wait(3'500'000'000); }

// The leader counts the times that its dependent began while it still ran.
__global__ void leader(volatile int *flags) {
  cudaTriggerProgrammaticLaunchCompletion();
  for (long start = clock64(); !flags[0] && clock64() - start < 40'000'000;) continue;
  flags[1] += flags[0];
}

__global__ void dependent(volatile int *flags) {
  flags[0] = 1;
  cudaGridDependencySynchronize();
  flags[0] = 0;
}

int *table;
cudaStream_t first, second;

// A kernel's first launch would wait for all others.
void set_up() {
  cudaFuncAttributes attributes;
  for (void *kernel : {(void *)busy, (void *)stray, (void *)checked, (void *)spin, (void *)leader, (void *)dependent})
    cudaFuncGetAttributes(&attributes, kernel);
  cudaMalloc(&table, 64);
  cudaMemset(table, 0, 64);
  for (cudaStream_t *stream : {&first, &second}) cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking);
  cudaDeviceSynchronize();
}

void fill(cudaStream_t stream, int launches = 20) {
  for (int i = 0; i < launches; i++) busy<<<1, 1, 0, stream>>>();
}

void order(cudaStream_t earlier, cudaStream_t later) {
  cudaEvent_t event;
  cudaEventCreate(&event);
  cudaEventRecord(event, earlier);
  cudaStreamWaitEvent(later, event);
}

void streams() {
  fill(second);
  order(second, first);
  fill(first);
  stray<<<1, 1, 0, first>>>(table);  // streams
  order(first, second);
  fill(first), fill(second);
}

void threads() {
  std::vector<std::thread> workers;
  for (int number = 0; number < 3; number++) {
    workers.emplace_back([number] {
      fill(cudaStreamPerThread, 8);
      if (number == 1) stray<<<1, 1, 0, cudaStreamPerThread>>>(table);  // threads
      fill(cudaStreamPerThread, 8);
      cudaStreamSynchronize(cudaStreamPerThread);
    });
  }
  for (std::thread &worker : workers) worker.join();
}

void assertion() {
  fill(first);
  checked<<<1, 1, 0, first>>>();  // assertion
  fill(first);
}

void hang() {
  fill(first);
  spin<<<1, 1, 0, first>>>();  // hang
  fill(first);
  order(first, second);
  fill(second);
  alarm(1);
}

void reset() {
  unsigned flags;
  int active;
  fill(0);
  cudaDeviceReset();
  cuDevicePrimaryCtxGetState(0, &flags, &active);
  printf("active after a reset: %d\n", active);
  set_up();
  fill(0);
  stray<<<1, 1>>>(table);  // reset
  fill(0);
}

void capture() {
  std::atomic<bool> is_over = false;
  std::thread other([&] {
    for (; !is_over; usleep(500)) fill(second, 1);
  });
  for (auto mode : {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal, cudaStreamCaptureModeRelaxed}) {
    cudaGraph_t graph;
    size_t nodes = 0;
    cudaStreamBeginCapture(first, mode);
    for (int i = 0; i < 5; i++, usleep(1000)) fill(first, 4);
    int result = cudaStreamEndCapture(first, &graph);
    cudaGraphGetNodes(graph, nullptr, &nodes);
    printf("capture: %d, with %zu nodes\n", result, nodes);
    fill(first);
  }
  is_over = true;
  other.join();
}

void dependents() {
  cudaLaunchAttribute attribute = {cudaLaunchAttributeProgrammaticStreamSerialization};
  attribute.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config = {1, 1, 0, first, &attribute, 1};
  for (int i = 0; i < 20; i++) {
    leader<<<1, 1, 0, first>>>(table);
    cudaLaunchKernelEx(&config, dependent, table);
  }
  int flags[2];
  cudaStreamSynchronize(first);
  cudaMemcpy(flags, table, sizeof flags, cudaMemcpyDeviceToHost);
  printf("overlapped: %d of 20\n", flags[1]);
}

int main(int, char **argv) {
  const std::map<std::string, void (*)()> scenes = {
      {"streams", streams}, {"threads", threads}, {"assertion", assertion},  {"hang", hang},
      {"reset", reset},     {"capture", capture}, {"dependents", dependents}};
  setvbuf(stdout, nullptr, _IONBF, 0);
  set_up();
  scenes.at(argv[1])();
  if (cudaDeviceSynchronize() != cudaSuccess) abort();
}
