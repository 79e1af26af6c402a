// The names behind NVTX's domain and string handles. They are kept here rather than as Texts, because programs
// register them before there is a file, and go on using them after a fork.
#pragma once

#include <stdint.h>

typedef struct {
  uint32_t serial;  // from 1
  char text[];
} Name;

// The same Name for the same text. NULL once the memory for names is used up.
const Name *name_intern(const char *text);

void name_bind(uintptr_t handle, const Name *name);

// NULL for a handle that was never bound.
const Name *name_of(uintptr_t handle);
