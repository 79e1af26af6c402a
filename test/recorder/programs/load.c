// load THREADS CALLS [GENERATIONS [PROGRESS]]
//
// Each of THREADS lanes starts GENERATIONS threads, one after another, that make CALLS logged calls each. A call's
// flags are its number within its lane, and its event tells the lane. The file PROGRESS, if named, holds a uint32_t
// for each lane: how many of its calls have reached the driver. At the end the program prints what it used.
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

enum { MAX_LANES = 256 };

typedef struct {
  _Alignas(128) CUstream stream;
  CUevent event;
  uint32_t made;
  volatile uint32_t *progress;
} Lane;

static Lane lanes[MAX_LANES];
static long calls, generations = 1;
static __thread Lane *own_lane;

static CUresult note_progress(const char *symbol) {
  if (own_lane && !strcmp(symbol, "cuStreamWaitEvent")) *own_lane->progress = own_lane->made + 1;
  return CUDA_SUCCESS;
}

static void *make_calls(void *argument) {
  Lane *lane = own_lane = argument;
  for (long i = 0; i < calls; i++, lane->made++) OK(cuStreamWaitEvent(lane->stream, lane->event, lane->made));
  return NULL;
}

static void *run_lane(void *lane) {
  for (long i = 0; i < generations; i++) {
    pthread_t thread;
    OK(pthread_create(&thread, NULL, make_calls, lane));
    OK(pthread_join(thread, NULL));
  }
  return NULL;
}

static void share_progress(const char *path) {
  int fd = open(path, O_RDWR | O_CREAT, 0600);
  OK(ftruncate(fd, MAX_LANES * sizeof(uint32_t)));
  uint32_t *progress = mmap(NULL, MAX_LANES * sizeof(uint32_t), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  for (int i = 0; i < MAX_LANES; i++) lanes[i].progress = &progress[i];
  standin_set_hook(note_progress);
}

static double cpu_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(int argc, char **argv) {
  int lane_count = atoi(argv[1]);
  calls = atol(argv[2]);
  if (argc > 3) generations = atol(argv[3]);
  if (argc > 4) share_progress(argv[4]);
  CHECK(lane_count <= MAX_LANES);
  use_primary_context();
  for (int i = 0; i < lane_count; i++) {
    OK(cuStreamCreate(&lanes[i].stream, CU_STREAM_NON_BLOCKING));
    OK(cuEventCreate(&lanes[i].event, 0));
  }
  if (argc > 4) dprintf(1, "ready\n");

  pthread_t threads[MAX_LANES];
  double began = cpu_ns();
  for (int i = 0; i < lane_count; i++) OK(pthread_create(&threads[i], NULL, run_lane, &lanes[i]));
  for (int i = 0; i < lane_count; i++) OK(pthread_join(threads[i], NULL));
  printf("{\"cpuNs\": %.0f, \"peakKib\": %ld}\n", cpu_ns() - began, peak_resident_kib());
}
