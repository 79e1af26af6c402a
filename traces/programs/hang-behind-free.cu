// One thread waits in cudaFree behind a long kernel, a second is stuck behind that call, and a third polls.
// Record it with --hang-timeout 1: the kernel ends by itself after four seconds.
#include <unistd.h>

#include <thread>

__global__ void all_reduce(unsigned long long ns) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  while (now - start < ns);
}

static void drop_scratch(void *scratch) {
  usleep(50'000);
  cudaFree(scratch);
}

static void load_batch() {
  void *batch;
  usleep(100'000);
  cudaMalloc(&batch, 1 << 20);
}

int main() {
  void *scratch;
  cudaStream_t stream;
  cudaEvent_t done;
  cudaMalloc(&scratch, 1 << 20);
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaEventCreate(&done);
  all_reduce<<<1, 1, 0, stream>>>(4'000'000'000);
  cudaEventRecord(done, stream);
  std::thread dropper(drop_scratch, scratch), loader(load_batch);
  while (cudaEventQuery(done) == cudaErrorNotReady) usleep(100);
  dropper.join();
  loader.join();
}
