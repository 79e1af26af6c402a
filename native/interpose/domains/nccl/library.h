// A process may hold several copies of NCCL, some of them inside other libraries, and a communicator works only with
// the copy that made it.
#pragma once

#include "table/entry_point.h"

// A function of the copy that the thread last called.
extern INTERNAL THREAD_LOCAL const void *nccl_in_use;

// That copy's function of this name, or NULL.
void *nccl_function(const char *symbol);

// Where the loader would have sent a linked call from this address.
void *nccl_function_for(const EntryPoint *entry, const void *caller);

// NCCL calls some of its own exported functions, as ncclBcast does ncclBroadcast.
bool is_call_within_library(const void *function, const void *caller);
