// Which addresses a walk may read. Pages are probed once for the thread's own stack, and in every walk for any other (a
// coroutine's, or an alternate signal stack), since those come and go unseen.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"
#include "base/readable.h"

// No frame is taken to be larger.
enum { MAX_FRAME_SIZE = 64 << 20 };

// The stack that a walk is on, from its stack pointer up.
typedef struct {
  uintptr_t low;
  uintptr_t high;
  bool is_own;
} Window;

static inline Window window_from(uintptr_t address) {
  return own_stack_holds(address) ? (Window){address, own_stack.high, true} : (Window){address, address, false};
}

static inline bool window_holds_word(Window *window, uintptr_t address) {
  if (unlikely(address % sizeof(uintptr_t) != 0 || address < window->low)) return false;
  if (unlikely(address >= window->high) && !window->is_own && address - window->high < MAX_FRAME_SIZE) {
    uintptr_t end = readable_around(window->high, address + 1 - window->high).high;
    if (end > window->high) window->high = end;
  }
  return address < window->high;
}

// The sanitizers would take a look at another function's frame for a bug.
__attribute__((no_sanitize("address", "thread"))) static inline uintptr_t stack_word(uintptr_t address) {
  return *(const uintptr_t *)address;
}
