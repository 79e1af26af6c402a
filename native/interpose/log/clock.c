#include "log/clock.h"

#include <string.h>
#include <time.h>

#include "base/fork.h"
#include "base/system.h"
#include "log/chunk.h"
#include "log/file.h"

// About a second, whichever the source of ticks.
#define LONGEST_INTERVAL (UINT64_C(1) << 31)

enum { READING_ATTEMPTS = 3 };

bool clock_counts_cycles;
_Atomic uint64_t clock_next_reading;

static ClockReading first_reading;
static atomic_flag calibrating = ATOMIC_FLAG_INIT;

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

ClockReading clock_start(void) {
  // The kernel uses the cycle counter only where it is steady and agrees between processors.
  char source[32];
  system_read_line("/sys/devices/system/clocksource/clocksource0/current_clocksource", source, sizeof source);
  clock_counts_cycles = strcmp(source, ARCH_CLOCK_SOURCE) == 0;
  return first_reading = clock_read();
}

// Readings come at doubling intervals, so no logged time lies further beyond the latest than that is from the first.
COLD void clock_calibrate(void) {
  if (atomic_flag_test_and_set(&calibrating)) return;
  ClockReading reading = clock_read();
  uint64_t elapsed = reading.ticks - first_reading.ticks;
  clock_next_reading = reading.ticks + (elapsed < LONGEST_INTERVAL ? elapsed : LONGEST_INTERVAL);
  file_store_clock_reading(reading);
  chunk_flush_counters();
  atomic_flag_clear(&calibrating);
}

static void reset_calibration(void) { atomic_flag_clear(&calibrating); }
RESET_AFTER_FORK(reset_calibration);
