#include "calls/pause.h"

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/fork.h"
#include "log/clock.h"

_Atomic uint64_t paused_until_ns;

static void end_pause(void) { paused_until_ns = 0; }
RESET_AFTER_FORK(end_pause);

void pause_calls(uint64_t nanoseconds) { paused_until_ns = clock_monotonic_ns() + nanoseconds; }

COLD void pause_sit_out(const Call *call) {
  PRESERVE_ERRNO;
  const CallThreadState *state = &call->thread->calls;
  if (!call->wanted || !state->context || state->callback_depth) return;
  while (clock_monotonic_ns() < paused_until_ns) syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 10000000}, NULL);
  end_pause();
}
