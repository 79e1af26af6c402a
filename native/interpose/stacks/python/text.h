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

enum { STRING_KIND = 7, STRING_COMPACT = 8, STRING_ASCII = 16 };

// The contents of a bytes object, and the state of a string, follow the length and the hash.
static inline const uint8_t *python_bytes_contents(const PythonLayout *layout, const char *object) {
  return (const uint8_t *)object + layout->object_header + 2 * sizeof(size_t);
}

static inline uint32_t python_string_state(const PythonLayout *layout, const char *object) {
  return (uint32_t)int_at(object, layout->object_header + 2 * sizeof(size_t)) >> layout->string.kind_shift;
}

static inline PythonString python_string(const PythonLayout *layout, const char *object) {
  uint32_t state = python_string_state(layout, object);
  size_t length = length_of(layout, object);
  PythonString string = {.length = length < MAX_STRING_LENGTH ? length : MAX_STRING_LENGTH,
                         .width = state & STRING_KIND};
  if (state & STRING_COMPACT) {
    string.characters = object + (state & STRING_ASCII ? layout->string.ascii_size : layout->string.compact_size);
  } else {
    string.characters = pointer_at(object, layout->string.compact_size);
  }
  return string;
}
