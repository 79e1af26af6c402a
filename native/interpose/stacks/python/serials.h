// Tells a code object from an earlier one at its address without a look at its contents. From 3.12 it carries a serial
// number. For older releases we count the code objects that are freed, by address, in a wrapper around their type's
// destructor; that one pointer is all that the recorder ever writes in Python's memory.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"
#include "stacks/python/layout.h"

enum { FREE_COUNTERS = 4093 };
extern INTERNAL _Atomic uint32_t code_frees[FREE_COUNTERS];

static inline _Atomic uint32_t *code_frees_at(const void *code) {
  return &code_frees[(uint32_t)(uintptr_t)code % FREE_COUNTERS];
}

// Whether serial numbers can be trusted for the interpreter that `code` belongs to.
bool serials_are_kept(const PythonLayout *layout, const char *code);

// 0 if the object has none.
static inline uint32_t serial_of(const PythonLayout *layout, const char *code) {
  return layout->code.version ? (uint32_t)int_at(code, layout->code.version) : *code_frees_at(code) + 1;
}
