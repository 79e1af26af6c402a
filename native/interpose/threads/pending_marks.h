// Marks that cannot be logged yet. NVTX alone must not create a file, so until a recorded call has, ranges that are
// open wait here; those that end before then have no call in them, and are dropped. And a Mark belongs to the thread
// that logs it, so a name that one thread gives another waits for that one's next call.
#pragma once

#include <stdint.h>

#include "log/writer.h"

// With the final zero.
enum { RANGE_NAME_SIZE = 1000 };

// For the calling thread.
void pending_push(uint32_t nvtx_domain, const char *name);
void pending_pop(uint32_t nvtx_domain);

// These need the recorder lock.
void pending_start(uint64_t id, const char *name);
void pending_end(uint64_t id);
void pending_name(uint32_t tid, const char *name);

// Each logs what is waiting for the calling thread, whose writer this is.
void pending_log_name(Writer *writer);
void pending_log_all(Writer *writer);
