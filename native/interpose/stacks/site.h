// Where a call came from: its native and Python stacks, as one integer.
#pragma once

#include <stdint.h>

#include "stacks/autograd.h"
#include "threads/thread.h"

// The Site id of the calling thread's stacks, less the recorder's own frames, or 0 if there is none. Its definitions
// are committed on return. Call it with no recorder lock held. It preserves errno.
uint32_t site_current(Thread *thread);

// The same stacks, without a Site.
Stacks site_current_stacks(Thread *thread);

// The Site id of a Python stack alone.
uint32_t site_of_python_stack(uint32_t python_stack);
