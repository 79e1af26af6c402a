// Workers and the main thread take tasks as they come, and poll for them. -DPLANTED gives one task another call.
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "check.h"

enum { TASKS = 60, WORKERS = 3 };

static CUcontext context;
static CUfunction spin;
static atomic_int next_task;

static void run_task(int task, CUstream stream) {
  CUdeviceptr scratch;
  unsigned long long nanoseconds = 20000;
  OK(cuMemAllocAsync(&scratch, 256 * (1 + task % 7), stream));
  OK(cuLaunchKernel(spin, 1 + task, 1, 1, 32, 1, 1, 0, stream, (void *[]){&nanoseconds}, NULL));
#ifdef PLANTED
  if (task == 41) OK(cuStreamSynchronize(stream));
#endif
  OK(cuMemFreeAsync(scratch, stream));
  while (cuStreamQuery(stream) == CUDA_ERROR_NOT_READY) usleep(random() % 50);
}

static void *work(void *unused) {
  CUstream stream = NULL;
  for (int task; (task = next_task++) < TASKS;) {
    if (!stream) {
      OK(cuCtxSetCurrent(context));
      OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    }
    run_task(task, stream);
  }
  if (stream) OK(cuStreamDestroy(stream));
  return unused;
}

int main(void) {
  CUmodule module;
  pthread_t workers[WORKERS];
  srandom(getpid());
  OK(cuInit(0));
  OK(cuCtxCreate(&context, NULL, 0, 0));
  OK(cuModuleLoadData(&module, ""));
  OK(cuModuleGetFunction(&spin, module, "spin"));
  for (int i = 0; i < WORKERS; i++) pthread_create(&workers[i], NULL, work, NULL);
  work(NULL);
  for (int i = 0; i < WORKERS; i++) pthread_join(workers[i], NULL);
  OK(cuCtxDestroy(context));
}
