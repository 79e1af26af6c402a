#pragma once

#include <stdint.h>

#include "stacks/python/interpreter.h"

// What a capture of the native stack comes to.
typedef struct {
  uint32_t id;                     // NativeStack.id
  const Interpreter *interpreter;  // the Python whose frames the thread may have, or NULL
} NativeStack;
