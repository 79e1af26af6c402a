// PyTorch runs a backward pass on threads of its own, whose stacks hold nothing of the user's. This follows its engine,
// to tell which node a thread is evaluating and where the pass was asked for.
#pragma once

#include <stdint.h>

#include "base/compiler.h"
#include "base/objects.h"

typedef struct {
  uint32_t native_stack;
  uint32_t python_stack;
} Stacks;

typedef struct {
  uint64_t hash;          // of the rest; 0 where there is nothing to tell
  Stacks caller;          // of the thread that waits for the pass; zeros if that is this one
  const void *waiter;     // stands for that thread
  const char *node_type;  // mangled, without its _Z; NULL between nodes
  char node_class[64];    // for a node that is written in Python
} AutogradWork;

extern INTERNAL THREAD_LOCAL AutogradWork autograd_work;

// Gives the calling thread's stacks, or zeros. It is asked as a pass begins.
extern INTERNAL Stacks (*autograd_stacks)(void);

// Begins to follow the engine if the object holds it. Call with no recorder lock held.
void autograd_look_in(const Object *object);
