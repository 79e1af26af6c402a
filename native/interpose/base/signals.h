// Keeps the program's signal handlers out of rare work that cannot be done twice at once, or left half done: a handler
// may call CUDA, and may never return. Holds nest, and the outermost costs two system calls.
#pragma once

#include <stdbool.h>

void signals_hold(void);
void signals_release(void);
bool signals_are_held(void);

static inline void end_hold(const int *unused) {
  (void)unused;
  signals_release();
}

// Holds signals until the enclosing block ends.
#define HOLD_SIGNALS __attribute__((cleanup(end_hold), unused)) const int signals_held = (signals_hold(), 0)
