// Recognises a stack that has been walked before. A walk is decided by where it starts and the words that it reads, so
// if those words are still in place the stack is the same. Unlike a walk's reads, these do not wait for one another.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "frames.h"
#include "stacks/stack_id.h"
#include "threads/stack_state.h"

static inline void read_set_begin(ReadSet *reads, const void *base, bool usable) {
  reads->base = base;
  reads->count = 0;
  reads->usable = usable;
}

// A word is kept as its value, with its distance from the base in the bits that no address uses.
static inline void read_set_add(ReadSet *reads, uintptr_t address, uintptr_t value) {
  uint64_t distance = (address - (uintptr_t)reads->base) / sizeof value;
  if (reads->count == MAX_READ_SET || value >> ARCH_ADDRESS_BITS || distance >> (64 - ARCH_ADDRESS_BITS)) {
    reads->usable = false;
  } else {
    reads->words[reads->count++] = distance << ARCH_ADDRESS_BITS | value;
  }
}

// All memory from `base` up to `top` must be readable.
bool walk_cache_find(const void *base, uintptr_t top, uint32_t epoch, NativeStack *stack);
void walk_cache_store(const ReadSet *reads, uint32_t epoch, NativeStack stack);
void walk_cache_reset(void);
