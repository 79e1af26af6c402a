// Finds CPython among the modules that native stacks pass through. That covers an executable with the interpreter
// linked in, and a library that was loaded late or privately, alike.
#pragma once

#include <stdint.h>

#include "base/objects.h"
#include "stacks/python/layout.h"
#include "threads/stack_state.h"

typedef struct Interpreter {
  const PythonLayout *layout;  // NULL if this release or build is not known
  const char *(*thread_state)(void);
  int (*is_finalizing)(void);
  const char *code_type;
  uint32_t module;
} Interpreter;

// Takes note of the object if it is CPython.
void interpreter_look_in(const Object *object, uint32_t module);

// The interpreter that may be asked about a thread with these frames, or NULL: one that is among them, or else one that
// the program started with. Any other might be unloaded at any moment.
const Interpreter *interpreter_for(const NativeFrames *frames);

void interpreters_reset(void);
