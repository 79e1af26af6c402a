// What the examples on the rules' pages take for granted.
#include <cuda.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

__global__ void touch(float *values) { values[0] += 1; }

__global__ void spin(unsigned milliseconds) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  while (now - start < milliseconds * 1'000'000ull);
}
