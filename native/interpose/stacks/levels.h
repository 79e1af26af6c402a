// Chooses the Thread with which a call or a mark is recorded. Where one is already in use, the stack tells why: the new
// call is nested in the open one, or a signal handler has interrupted that, or something has jumped out of it.
#pragma once

#include <stdatomic.h>

#include "frames.h"
#include "threads/thread.h"

// The level for the function that `frame` belongs to, or NULL if there is none to be had.
Thread *level_find(Thread *first, const FrameRecord *frame);

// From here to level_release, a signal handler leaves the level alone.
static inline void level_claim(Thread *thread, const FrameRecord *frame) {
  thread->calls.busy = (uintptr_t)frame;
  atomic_signal_fence(memory_order_seq_cst);
}

static inline void level_release(Thread *thread) {
  atomic_signal_fence(memory_order_seq_cst);
  thread->calls.busy = 0;
}

// Logs a mark on the calling thread, whose level 0 is `first`. A range's name comes with a site.
void level_log_mark(Thread *first, MarkKind kind, uint64_t id, const char *name);
