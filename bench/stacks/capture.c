// Times CUDA calls and glibc's backtrace from stacks of a given shape. Results are CPU nanoseconds a call.
#include <execinfo.h>
#include <time.h>

#include "check.h"

#define NOINLINE __attribute__((noinline))

enum { CALLS = 20000, BACKTRACES = 200, MAX_FRAMES = 256 };

typedef void Action(void);

static void call_cuda(void) { cuInit(0); }

static void call_backtrace(void) {
  void *frames[MAX_FRAMES];
  backtrace(frames, MAX_FRAMES);
}

// Each bit of `route` picks one of two return addresses, so different routes give different stacks of one depth.
static NOINLINE void descend(int depth, unsigned route, Action *action) {
  if (depth == 0) {
    action();
  } else if (route & 1) {
    descend(depth - 1, route >> 1, action);
    __asm__ volatile("nop");
  } else {
    descend(depth - 1, route >> 1, action);
    __asm__ volatile("nop; nop");
  }
  __asm__ volatile("");
}

static double cpu_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1e9 + now.tv_nsec;
}

static double time_of(Action *action, int count, int depth, unsigned routes) {
  double start = cpu_ns();
  for (int i = 0; i < count; i++) descend(depth, i % routes, action);
  return (cpu_ns() - start) / count;
}

double time_cuda(int depth, unsigned routes) { return time_of(call_cuda, CALLS, depth, routes); }
double time_backtrace(int depth, unsigned routes) { return time_of(call_backtrace, BACKTRACES, depth, routes); }
