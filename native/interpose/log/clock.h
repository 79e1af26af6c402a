// Ticks: one clock for all threads and processes of a host. Valid once thread_current has returned a thread.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "arch.h"
#include "base/compiler.h"

extern INTERNAL bool clock_counts_cycles;
extern INTERNAL _Atomic uint64_t clock_next_reading;

typedef struct {
  uint64_t ticks;
  uint64_t monotonic_ns;
  uint64_t realtime_ns;
} ClockReading;

// Chooses the source of ticks and returns the first reading.
ClockReading clock_start(void);

ClockReading clock_read(void);
uint64_t clock_monotonic_ns(void);

// Stores a new reading in the file's header, by which readers turn ticks into time.
void clock_calibrate(void);

static inline uint64_t clock_ticks(void) { return likely(clock_counts_cycles) ? arch_cycles() : clock_monotonic_ns(); }

// Call with the end time of each logged call, so that a run is well calibrated whenever it is killed.
static inline void clock_keep_calibrated(uint64_t now) {
  if (unlikely(now >= atomic_load_explicit(&clock_next_reading, memory_order_relaxed))) clock_calibrate();
}
