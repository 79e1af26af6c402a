// What the generated wrappers call.
#pragma once

#include <stdint.h>

#include "calls/thread_state.h"
#include "resolve/entry_point.h"

#define CALLER __builtin_return_address(0)

// Makes the real call, and logs or counts it.
int call_forward(EntryPoint *entry, uint64_t *args, const void *caller);

// Counts a call of a function that returns no error code, and gives the real function; NULL if there is none.
void *call_count_only(EntryPoint *entry, const void *caller);
