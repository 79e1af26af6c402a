// The thread's current context. It is followed from the calls that change or report it, and the driver is asked only
// where that leaves it open: on a new thread, and after a pop or a destroy.
#pragma once

#include "log/thread.h"

uint64_t ask_for_context(Thread *thread);

static inline uint64_t current_context(Thread *thread) {
  return likely(thread->calls.context_is_known) ? thread->calls.context : ask_for_context(thread);
}
