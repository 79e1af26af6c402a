// Threads take turns at allocations whose sizes count up, so a reading of the trace that misses one shows a gap.
#include <pthread.h>
#include <unistd.h>

#include "check.h"

enum { THREADS = 4, TURNS_BETWEEN_PAUSES = 16 };

static pthread_mutex_t baton = PTHREAD_MUTEX_INITIALIZER;
static size_t turns;

static void *run(void *unused) {
  use_primary_context();
  for (;;) {
    pthread_mutex_lock(&baton);
    for (int turn = 0; turn < TURNS_BETWEEN_PAUSES; turn++) {
      CUdeviceptr pointer;
      OK(cuMemAlloc(&pointer, ++turns));
      OK(cuMemFree(pointer));
    }
    pthread_mutex_unlock(&baton);
    usleep(1000);
  }
  return unused;
}

int main(void) {
  use_primary_context();
  for (int count = 0; count < THREADS; count++) {
    pthread_t thread;
    OK(pthread_create(&thread, NULL, run, NULL));
  }
  puts("running");
  fflush(stdout);
  pause();
}
