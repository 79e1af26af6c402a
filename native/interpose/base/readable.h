// Which of the program's memory can be read without a fault. The calling thread's own stack and the loaded modules'
// constants are known. Any other page may be unmapped at any time, and is probed with a system call each time.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"

typedef struct {
  uintptr_t low;
  uintptr_t high;
} Span;

static inline bool span_holds(Span span, uintptr_t address, size_t size) {
  return address >= span.low && address < span.high && size <= span.high - address;
}

// As much of it as has been in use.
extern INTERNAL THREAD_LOCAL Span own_stack;

bool own_stack_extend(uintptr_t address);

// For an address in some stack: whether that is the calling thread's own.
static inline bool own_stack_holds(uintptr_t address) {
  return likely(span_holds(own_stack, address, 1)) || own_stack_extend(address);
}

// Readable memory around `address`, which ends short of `size` bytes from there only at a page that is not.
Span readable_around(uintptr_t address, size_t size);

// How many of the `size` bytes from `address` can be read.
size_t readable_size(uintptr_t address, size_t size);

// `known` spares a series of neighbouring reads all probes but the first. Start it as `own_stack`.
static inline bool is_readable_near(Span *known, uintptr_t address, size_t size) {
  return likely(span_holds(*known, address, size)) ||
         span_holds(*known = readable_around(address, size), address, size);
}

static inline bool is_readable(uintptr_t address, size_t size) {
  Span known = own_stack;
  return is_readable_near(&known, address, size);
}

// As strnlen, but a page that cannot be read also ends the string.
size_t readable_string_length(uintptr_t address, size_t most);
