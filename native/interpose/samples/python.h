// Reads the Python stack of a thread that is running on, or may have ended. Only the watcher calls this.
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "stacks/python/interpreter.h"

typedef struct {
  const Interpreter *interpreter;
  const char *state;  // its PyThreadState at its last call
  pthread_t handle;
} PythonThread;

// The Site id of as much of the stack as stood still while it was read, or 0.
uint32_t sample_python(PythonThread thread);
