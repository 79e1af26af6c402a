// Reads the calling thread's Python frames without the GIL, which a CUDA call cannot wait for without risking deadlock.
// They cannot change while the thread is in our code, and they keep their code objects alive.
#pragma once

#include <stdint.h>

#include "stacks/python/interpreter.h"
#include "stacks/thread_state.h"

// The PythonStack.id, or 0 if the thread has no Python frames.
uint32_t python_stack_capture(const Interpreter *interpreter, PythonFrames *frames);
