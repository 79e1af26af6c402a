// What the short cases share: printing a result, and a kernel that runs for a set time.
#include <cuda.h>
#include <cuda_runtime.h>
#include <sys/wait.h>
#include <unistd.h>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>
static int show(const char* call, int code) { printf("%s -> %d\n", call, code); fflush(stdout); return code; }
#define SHOW(call) show(#call, (call))
constexpr size_t MB = 1 << 20;
__device__ unsigned long long now_ns() { unsigned long long t; asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(t)); return t; }
__global__ void work(float* p, unsigned ms) { for (auto t0 = now_ns(); now_ns() - t0 < ms * 1000000ull;) {} if (p) p[0] += 1; }
static float* device(size_t bytes) { float* p = nullptr; cudaMalloc(&p, bytes); return p; }
static float* pinned(size_t bytes) { float* p = nullptr; cudaMallocHost(&p, bytes); return p; }
static cudaStream_t stream(unsigned flags = cudaStreamNonBlocking) { cudaStream_t s; cudaStreamCreateWithFlags(&s, flags); return s; }
static cudaEvent_t event() { cudaEvent_t e; cudaEventCreateWithFlags(&e, cudaEventDisableTiming); return e; }
