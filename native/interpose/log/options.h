// The recorder's environment variables, which docs/recorder.md describes. Valid once thread_current has returned a
// thread.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"

typedef struct {
  bool all_calls;
  uint64_t max_size;
} Options;

extern INTERNAL Options options;

void options_read(void);

// Whether the variable is set to something other than "" or "0".
bool option_is_on(const char *variable);
