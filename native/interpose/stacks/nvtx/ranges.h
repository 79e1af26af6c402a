// Logs ranges and thread names as Marks. NVTX alone must not create a file, so until a CUDA call has, ranges that are
// open wait in memory. Those that end before then have no call in them, and are dropped.
#pragma once

#include <stdint.h>

#include "log/thread.h"

// With the final zero.
enum { RANGE_NAME_SIZE = 1000 };

void range_push(uint32_t domain, const char *name);
void range_pop(uint32_t domain);
void range_start(uint64_t id, const char *name);
void range_end(uint64_t id);
void name_thread(uint32_t tid, const char *name);

// A Mark belongs to the thread that logs it, so a name that one thread gives another waits for that one's next call.
void log_waiting_name(Thread *thread);

// Logs what was waiting for this thread, which is the calling one and has just been given its state.
void ranges_catch_up(Thread *thread);
