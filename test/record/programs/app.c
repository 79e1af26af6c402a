// Allocates and frees, then does what its argument says.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "standin.h"

static volatile sig_atomic_t signals;

static void count_signal(int number) { signals += number > 0; }

static void work(void) {
  CUdeviceptr memory;
  cuMemAlloc(&memory, 64);  // here
  cuMemFree(memory);
}

static void start_endless_kernel(void) {
  CUmodule module;
  CUfunction spin;
  long nanoseconds = 100000000000;
  cuModuleLoadData(&module, "");
  cuModuleGetFunction(&spin, module, "spin");
  cuLaunchKernel(spin, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&nanoseconds}, NULL);
}

int main(int count, char **arguments) {
  const char *mode = count > 1 ? arguments[1] : "";
  CUcontext context;
  if (!strcmp(mode, "idle")) return 0;
  if (getenv("BECOME") && setuid(atoi(getenv("BECOME"))) != 0) return 4;
  if (cuInit(0) != CUDA_SUCCESS) return 3;
  cuCtxCreate(&context, NULL, 0, 0);
  work();
  CUdevice device;
  cuCtxGetDevice(&device);

  if (!strcmp(mode, "crash")) raise(SIGSEGV);
  if (!strcmp(mode, "double-free")) {
    CUdeviceptr memory;
    cuMemAlloc(&memory, 64);
    cuMemFree(memory);
    cuMemFree(memory);
  }
  for (int i = 0; strstr(mode, "much") && i < 100000; i++) work();
  for (int i = 0; strstr(mode, "slow") && i < 40; i++, usleep(100000)) work();
  if (!strcmp(mode, "hang") || !strcmp(mode, "poll")) start_endless_kernel();
  if (!strcmp(mode, "hang")) cuCtxSynchronize();
  while (!strcmp(mode, "poll") && cuStreamQuery(NULL) != CUDA_SUCCESS) {
    cuCtxSetCurrent(context);
    cuCtxGetDevice(&device);
    usleep(1000);
  }
  if (!strcmp(mode, "signals")) {
    signal(SIGINT, count_signal);
    signal(SIGTERM, count_signal);
    signal(SIGUSR1, count_signal);
    fputs("ready\n", stdout);
    fflush(stdout);
    while (!signals) usleep(1000);
    for (int i = 0; i < 500; i++) usleep(1000);
    printf("%d\n", signals);
  }
  cuCtxDestroy(context);
  return 0;
}
