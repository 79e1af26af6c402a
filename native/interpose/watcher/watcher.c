#include "watcher/watcher.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/fork.h"
#include "base/system.h"
#include "log/clock.h"

enum { MAX_TICKS = 4, LONGEST_SLEEP_NS = 100 * 1000 * 1000, STATE_FIELD = 3, THREADS_FIELD = 20 };

static _Atomic(Tick) ticks[MAX_TICKS];
static _Atomic bool has_failed;
static sigset_t programs_mask;

// A process whose main thread has called pthread_exit ends with its last other thread. Until then the main thread is a
// zombie, and is counted. The link, which a zombie lacks, is asked first: an open file could take the very descriptor
// that the program has just closed and expects to get back.
static bool is_last_thread(void) {
  char status[512];
  if (system_read_link("/proc/self/exe", status, sizeof status)) return false;
  system_read_file("/proc/self/stat", status, sizeof status);
  const char *at = strrchr(status, ')');
  if (!at || strncmp(++at, " Z", 2) != 0) return false;
  for (int field = STATE_FIELD; at && field < THREADS_FIELD; field++) at = strchr(at + 1, ' ');
  return at && strncmp(at, " 2 ", 3) == 0;
}

// Returns when the next is due, or `latest`.
static uint64_t run_ticks(uint64_t due[MAX_TICKS], uint64_t now, uint64_t latest) {
  for (int i = 0; i < MAX_TICKS; i++) {
    Tick tick = atomic_load(&ticks[i]);
    if (!tick) break;
    if (due[i] <= now) due[i] = now + tick();
    if (due[i] < latest) latest = due[i];
  }
  return latest;
}

static void *watch(UNUSED void *unused) {
  prctl(PR_SET_NAME, "cutrace");
  uint64_t due[MAX_TICKS] = {0}, next_look = 0;
  for (;;) {
    uint64_t now = clock_monotonic_ns();
    if (now >= next_look) {
      if (is_last_thread()) break;
      next_look = now + LONGEST_SLEEP_NS;
    }
    struct timespec sleep = {.tv_nsec = (long)(run_ticks(due, now, next_look) - now)};
    syscall(SYS_nanosleep, &sleep, NULL);
  }
  // libc runs the program's exit handlers on its last thread.
  pthread_sigmask(SIG_SETMASK, &programs_mask, NULL);
  return NULL;
}

// The thread inherits a full mask, so that no signal can reach it before it runs. Its stack has the usual size, because
// the program's thread-local variables come out of it.
static void start(void) {
  PRESERVE_ERRNO;
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &programs_mask);
  pthread_t thread;
  has_failed = pthread_create(&thread, NULL, watch, NULL) != 0;
  if (!has_failed) pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &programs_mask, NULL);
}

bool watcher_add(Tick tick) {
  for (int i = 0; i < MAX_TICKS; i++) {
    Tick there = NULL;
    if (atomic_compare_exchange_strong(&ticks[i], &there, tick) && i == 0) start();
    if (!there || there == tick) return !has_failed;
  }
  return false;
}

static void forget_ticks(void) {
  for (int i = 0; i < MAX_TICKS; i++) ticks[i] = NULL;
  has_failed = false;
}
RESET_AFTER_FORK(forget_ticks);
