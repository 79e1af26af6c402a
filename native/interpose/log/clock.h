// Ticks: one clock for all threads and processes of a host. Valid once thread_current has returned a thread.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "arch.h"
#include "base/compiler.h"

extern INTERNAL bool clock_counts_cycles;

typedef struct {
  uint64_t ticks;
  uint64_t monotonic_ns;
  uint64_t realtime_ns;
} ClockReading;

extern INTERNAL ClockReading clock_first_reading;

// Chooses the source of ticks and takes the first reading.
void clock_start(void);

ClockReading clock_read(void);
uint64_t clock_monotonic_ns(void);

static inline uint64_t clock_ticks(void) { return likely(clock_counts_cycles) ? arch_cycles() : clock_monotonic_ns(); }
