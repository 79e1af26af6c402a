#include "base/signals.h"

#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/compiler.h"

#define BIT(signal) (UINT64_C(1) << ((signal)-1))

// A fault that is blocked kills the process. glibc keeps the first two real-time signals for itself.
static const uint64_t held = ~(BIT(SIGSEGV) | BIT(SIGBUS) | BIT(SIGILL) | BIT(SIGFPE) | BIT(SIGTRAP) | BIT(SIGSYS) |
                               BIT(__SIGRTMIN) | BIT(__SIGRTMIN + 1));

static THREAD_LOCAL volatile unsigned holds;
static THREAD_LOCAL uint64_t programs_mask;

void signals_hold(void) {
  if (!holds) syscall(SYS_rt_sigprocmask, SIG_BLOCK, &held, &programs_mask, sizeof held);
  holds++;
}

void signals_release(void) {
  if (!--holds) syscall(SYS_rt_sigprocmask, SIG_SETMASK, &programs_mask, NULL, sizeof held);
}

bool signals_are_held(void) { return holds; }
