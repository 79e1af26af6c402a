// How many marks a process may place: one for each PERIOD_NS of its life, of which a few can be saved up.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Why a mark is wanted, from the weakest reason. A weaker one leaves more of the savings untouched.
typedef enum {
  NEED_NONE,
  NEED_SPARE,   // between two kernels that are not routine, or before a routine one after a pause
  NEED_STRIDE,  // enough launches have passed
  NEED_BORDER,  // between a routine kernel and one that is not, or before the latter after a pause, as on NCCL's stream
  NEED_URGENT,  // other streams have taken every mark for long; it may borrow
} Need;

// Takes one mark out of the budget, if this need justifies it. `now` is in ticks.
bool budget_spend(Need need, uint64_t now);

// Gives back one that was not placed after all.
void budget_refund(void);

// Whether a stream that has gone without a mark for so many ticks has earned one many times over.
bool budget_is_long(uint64_t ticks);
