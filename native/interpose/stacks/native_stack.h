#pragma once

#include <stdint.h>

#include "frames.h"
#include "stacks/python/interpreter.h"
#include "stacks/thread_state.h"

typedef struct {
  uint32_t id;                     // NativeStack.id
  const Interpreter *interpreter;  // the Python whose frames the thread may have, or NULL
} NativeStack;

// The stack from the caller of the function that `start` belongs to.
NativeStack native_stack_capture(StackThreadState *state, const FrameRecord *start);
