// Reads Python's strings in place. Asking Python for UTF-8 would allocate, which needs the GIL.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "stacks/python/layout.h"

enum { MAX_STRING_LENGTH = 4096 };

typedef struct {
  const char *characters;
  size_t length;  // at most MAX_STRING_LENGTH
  size_t width;   // bytes in a character: 1, 2 or 4
} PythonString;

static inline PythonString python_string(const PythonLayout *layout, const char *object) {
  enum { KIND = 7, COMPACT = 8, ASCII = 16 };
  // The state follows the length and the hash.
  uint32_t state = (uint32_t)int_at(object, layout->object_header + 2 * sizeof(size_t)) >> layout->string.kind_shift;
  size_t length = length_of(layout, object);
  PythonString string = {.length = length < MAX_STRING_LENGTH ? length : MAX_STRING_LENGTH, .width = state & KIND};
  if (state & COMPACT) {
    string.characters = object + (state & ASCII ? layout->string.ascii_size : layout->string.compact_size);
  } else {
    string.characters = pointer_at(object, layout->string.compact_size);
  }
  return string;
}
