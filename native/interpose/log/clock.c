#include "log/clock.h"

#include <string.h>
#include <time.h>

#include "base/system.h"

enum { READING_ATTEMPTS = 3 };

bool clock_counts_cycles;
ClockReading clock_first_reading;

static uint64_t nanoseconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t clock_monotonic_ns(void) { return nanoseconds(CLOCK_MONOTONIC_RAW); }

// Keeps the attempt that was interrupted least.
ClockReading clock_read(void) {
  ClockReading best = {0};
  uint64_t best_spread = UINT64_MAX;
  for (int attempt = 0; attempt < READING_ATTEMPTS; attempt++) {
    uint64_t before = clock_ticks();
    uint64_t monotonic = clock_monotonic_ns();
    uint64_t spread = clock_ticks() - before;
    if (spread > best_spread) continue;
    best_spread = spread;
    best =
        (ClockReading){clock_counts_cycles ? before + spread / 2 : monotonic, monotonic, nanoseconds(CLOCK_REALTIME)};
  }
  return best;
}

void clock_start(void) {
  // The kernel uses the cycle counter only where it is steady and agrees between processors.
  char source[32];
  system_read_line("/sys/devices/system/clocksource/clocksource0/current_clocksource", source, sizeof source);
  clock_counts_cycles = strcmp(source, ARCH_CLOCK_SOURCE) == 0;
  clock_first_reading = clock_read();
}
