#include "domains/driver/marks/budget.h"

#include <stdatomic.h>

#include "base/compiler.h"
#include "log/clock.h"

// A mark costs a hundredth of PERIOD_NS. The savings pay for a step whose launches are all made at its start.
enum { PERIOD_NS = 300 * 1000, MOST_SAVED = 128, LONG_PERIODS = 4 };

// What must be saved up before a mark, in marks.
static const int64_t reserves[] = {
    [NEED_SPARE] = MOST_SAVED / 2, [NEED_STRIDE] = 16, [NEED_BORDER] = 1, [NEED_URGENT] = -MOST_SAVED};

// In ticks. The time since then is what has been saved.
static _Atomic int64_t spent_until;
static _Atomic int64_t known_period;

static COLD int64_t measure_period(void) {
  ClockReading now = clock_read();
  double ticks = (double)(now.ticks - clock_first_reading.ticks);
  return known_period = (int64_t)(PERIOD_NS * ticks / (double)(now.monotonic_ns - clock_first_reading.monotonic_ns));
}

static inline int64_t period(void) {
  int64_t known = atomic_load_explicit(&known_period, memory_order_relaxed);
  return likely(known) ? known : measure_period();
}

bool budget_spend(Need need, uint64_t now) {
  int64_t price = period(), spent = atomic_load_explicit(&spent_until, memory_order_relaxed);
  if ((int64_t)now - spent < reserves[need] * price) return false;
  int64_t earliest = (int64_t)now - MOST_SAVED * price;
  return atomic_compare_exchange_strong(&spent_until, &spent, (spent > earliest ? spent : earliest) + price);
}

void budget_refund(void) { spent_until -= period(); }

bool budget_is_long(uint64_t ticks) { return (int64_t)ticks > LONG_PERIODS * period(); }
