// Keeps the program's threads out of a library for a while.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "threads/thread.h"

// On the monotonic clock; 0 outside a pause.
extern INTERNAL _Atomic uint64_t paused_until_ns;

// It holds the logged calls of threads that have a context. Calls that are under way go on.
void pause_calls(uint64_t nanoseconds);

void pause_sit_out(const Call *call);

static inline void pause_observe(const Call *call) {
  if (unlikely(atomic_load_explicit(&paused_until_ns, memory_order_relaxed))) pause_sit_out(call);
}
