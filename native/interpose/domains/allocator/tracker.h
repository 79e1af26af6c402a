// What only the trace tracker of PyTorch's allocator tells: a block's stream and pool, and the size that was asked for.
// The allocator calls the tracker just before it reports the same event to the profiler, on the same thread.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The values of TraceEntry::Action that matter here.
typedef enum { TRACKED_ALLOC = 0, TRACKED_FREE = 1, TRACKED_FREE_COMPLETED = 2, TRACKED_OUT_OF_MEMORY = 8 } Action;

typedef struct {
  Action action;
  bool is_new;
  bool is_deferred;  // a free that has not completed
  uint64_t address;  // after running out of memory, the device's free bytes
  uint64_t requested;
  uint64_t stream;
  uint64_t pool;
} Tracked;

// What the tracker has just been told on this thread, if that was this action; otherwise all zeros. The first use
// attaches the tracker, and so learns nothing. `caller` is an address in the allocator's code.
Tracked tracker_take(Action action, const void *caller);

// For when what it says contradicts the report, which means that its entries have a layout that is not known.
void tracker_distrust(void);
