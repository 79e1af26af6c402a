// `demo MODE`: between them, the modes make the recorder write every kind of record and ending.
#include <cuda.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <string>
#include <thread>

__global__ void scale(float *values, float factor) { values[threadIdx.x] *= factor; }

__global__ void spin(unsigned long long ns) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  while (now - start < ns);
}

static void work(const char *name) {
  pthread_setname_np(pthread_self(), name);
  float *device, *pinned;
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaMalloc(&device, 1024);
  cudaMallocHost(&pinned, 1024);
  for (int step = 0; step < 2; step++) {
    nvtxRangePushA("step");
    cudaMemcpyAsync(device, pinned, 1024, cudaMemcpyHostToDevice, stream);
    nvtxRangePushA("scale \xc3\x97 2");
    scale<<<1, 256, 0, stream>>>(device, 2);
    nvtxRangePop();
    cudaStreamSynchronize(stream);
    nvtxRangePop();
  }
  cudaFreeHost(pinned);
  cudaFree(device);
  cudaStreamDestroy(stream);
}

static void threads() {
  float *managed;
  cudaEvent_t done;
  cudaMallocManaged(&managed, 4096);
  auto epoch = nvtxRangeStartA("epoch");
  std::thread left(work, "left"), right(work, "right");
  left.join();
  right.join();
  nvtxRangeEnd(epoch);
  nvtxMarkA("joined");
  cudaEventCreate(&done);
  spin<<<1, 1>>>(2'000'000);
  cudaEventRecord(done);
  while (cudaEventQuery(done) == cudaErrorNotReady) usleep(100);
  cudaFree(managed);
  cudaFree(managed);
}

static void forks(char *self) {
  void *memory;
  cudaMalloc(&memory, 256);
  if (!fork()) {
    CUdeviceptr more;
    cuMemAlloc(&more, 256);
    execl(self, self, "work", nullptr);
  }
  wait(nullptr);
  cudaFree(memory);
}

static void crash() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaStreamDestroy(stream);
  cuStreamSynchronize(reinterpret_cast<CUstream>(0x10000));
}

static void hang() {
  void *scratch;
  cudaMalloc(&scratch, 256);
  spin<<<1, 1>>>(8'000'000'000);
  cudaFree(scratch);
}

static void flood() {
  cudaEvent_t event;
  cudaEventCreate(&event);
  for (int turn = 0; turn < 5000; turn++) cudaEventRecord(event);
}

int main(int, char **argv) {
  std::string mode = argv[1];
  if (mode == "work") work("worker");
  if (mode == "threads") threads();
  if (mode == "fork") forks(argv[0]);
  if (mode == "crash") crash();
  if (mode == "hang") hang();
  if (mode == "flood") flood();
}
