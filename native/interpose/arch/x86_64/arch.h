// What the recorder needs from the processor. A port supplies a folder like this one.
#pragma once

#include <stdint.h>

// The kernel's name for the clock source that arch_cycles reads.
#define ARCH_CLOCK_SOURCE "tsc"

static inline uint64_t arch_cycles(void) { return __builtin_ia32_rdtsc(); }
