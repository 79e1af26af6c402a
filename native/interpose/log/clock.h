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

static inline double clock_ns_in_tick(ClockReading now) {
  uint64_t ticks = now.ticks - clock_first_reading.ticks;
  return (double)(now.monotonic_ns - clock_first_reading.monotonic_ns) / (double)(ticks ? ticks : 1);
}

// No later than anything that the thread goes on to do can be seen by another: the time of an entry.
static inline uint64_t clock_ticks(void) { return likely(clock_counts_cycles) ? arch_cycles() : clock_monotonic_ns(); }

// No earlier than all that the thread has done: the time of a return.
static inline uint64_t clock_ticks_after(void) {
  return likely(clock_counts_cycles) ? arch_cycles_after() : clock_monotonic_ns();
}
