#pragma once

#include "frames.h"
#include "stacks/stack_id.h"
#include "threads/stack_state.h"

// The stack from the caller of the function that `start` belongs to.
NativeStack native_stack_capture(StackThreadState *state, const FrameRecord *start);
