// Reads the calling thread's Python frames without the GIL, which a CUDA call cannot wait for without risking deadlock.
// They cannot change while the thread is in our code, and they keep their code objects alive.
#pragma once

#include <stdint.h>

#include "stacks/python/interpreter.h"
#include "threads/stack_state.h"

enum { NO_PYTHON_FRAMES = 1 };

// Reads the calling thread's frames; `interpreter` may be NULL. Returns a shortcut that stands for them, or 0.
uint64_t python_stack_gather(const Interpreter *interpreter, PythonFrames *frames);

// The PythonStack.id of the gathered frames, or 0 if there are none.
uint32_t python_stack_intern(const Interpreter *interpreter, PythonFrames *frames, uint64_t shortcut);

// The same for frames whose `codes` and `lines` are filled in.
uint32_t python_stack_of_lines(const PythonFrames *frames);
