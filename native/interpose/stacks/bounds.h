// Which addresses a walk may read. Pages are probed with a system call, once for the thread's own stack and in every
// walk for any other (a coroutine's, or an alternate signal stack), since those come and go unseen.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"
#include "threads/stack_state.h"

// The stack that a walk is on, from its stack pointer up.
typedef struct {
  uintptr_t low;
  uintptr_t high;
  bool is_own;
} Window;

bool own_stack_extend(OwnStack *own, uintptr_t address);

static inline bool own_stack_holds(OwnStack *own, uintptr_t address) {
  return likely(address >= own->low && address < own->high) || own_stack_extend(own, address);
}

Window window_from(OwnStack *own, uintptr_t address);

// The new upper end of a window, above `address` if that can be read.
uintptr_t window_probe(uintptr_t high, uintptr_t address);

static inline bool window_holds_word(Window *window, uintptr_t address) {
  if (unlikely(address % sizeof(uintptr_t) != 0 || address < window->low)) return false;
  if (unlikely(address >= window->high) && !window->is_own) window->high = window_probe(window->high, address);
  return address < window->high;
}

// The sanitizers would take a look at another function's frame for a bug.
__attribute__((no_sanitize("address", "thread"))) static inline uintptr_t stack_word(uintptr_t address) {
  return *(const uintptr_t *)address;
}
