// Walks the calling thread's native stack, by steps that are cached for each return address.
#pragma once

#include <stdint.h>

#include "frames.h"
#include "threads/stack_state.h"

// Fills in the state's native frames and read set, starting with the caller of the function that `start` belongs to.
void unwind(StackThreadState *state, const FrameRecord *start, uint32_t epoch);

void unwind_reset(void);
