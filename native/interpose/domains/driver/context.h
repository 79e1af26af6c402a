// The thread's current context. It is followed from the calls that change or report it, and the driver is asked only
// where that leaves it open: on a new thread, and after a pop or a destroy.
#pragma once

#include "calls/hook.h"
#include "threads/thread.h"

uint64_t ask_for_context(Thread *thread);

void set_context(HOOK, uint64_t context);
void observe_context(HOOK, uint64_t context);
void forget_context(HOOK);
void doubt_handles_if_inactive(HOOK, uint64_t device);
