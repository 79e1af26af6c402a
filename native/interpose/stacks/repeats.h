// Recognises a stack that has been walked before. A walk is decided by where it starts and the words that it reads, so
// if those words are still in place the stack is the same. Unlike a walk's reads, these do not wait for one another.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "frames.h"
#include "stacks/native_stack.h"
#include "stacks/thread_state.h"

static inline void trail_begin(Trail *trail, const void *base, bool usable) {
  trail->base = base;
  trail->count = 0;
  trail->usable = usable;
}

// A word is kept as its value, with its distance from the base in the bits that no address uses.
static inline void trail_add(Trail *trail, uintptr_t address, uintptr_t value) {
  uint64_t distance = (address - (uintptr_t)trail->base) / sizeof value;
  if (trail->count == MAX_TRAIL_WORDS || value >> ARCH_ADDRESS_BITS || distance >> (64 - ARCH_ADDRESS_BITS)) {
    trail->usable = false;
  } else {
    trail->words[trail->count++] = distance << ARCH_ADDRESS_BITS | value;
  }
}

// All memory from `base` up to `top` must be readable.
bool repeat_find(const void *base, uintptr_t top, uint32_t epoch, NativeStack *stack);
void repeat_remember(const Trail *trail, uint32_t epoch, NativeStack stack);
void repeats_reset(void);
