// What a library logs during a call: the LogMessage of trace.proto.
#pragma once

#include <stddef.h>

#include "table/entry_point.h"
#include "threads/thread.h"

// Holds the text until the calling thread's innermost call returns. It takes no lock, since the library may hold its
// own. What the recorder's own questions provoke is dropped, and so is what comes outside any call.
void message_hear(const char *text, size_t size);

void messages_define(const Call *call);

// For a call that has just returned. A failure without a message must be told from an earlier one that had it.
static inline void messages_take(const Call *call) {
  bool has_failed = unlikely(call->result != RESULT_SUCCESS) && call->result != call->entry->domain->not_ready;
  if (has_failed || unlikely(call->thread->calls.heard_size)) messages_define(call);
}
