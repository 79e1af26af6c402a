// The trace's description of the driver, the runtime and the devices.
#pragma once

#include <stdatomic.h>

#include "base/compiler.h"
#include "calls/thread_state.h"

extern INTERNAL _Atomic bool runtime_is_described;

// Whether a cuInit has succeeded in this process.
bool driver_is_initialised(void);

void describe_runtime(const Call *call);

// Call after each logged runtime call.
static inline void describe_runtime_once(const Call *call) {
  if (unlikely(!atomic_load_explicit(&runtime_is_described, memory_order_relaxed))) describe_runtime(call);
}
