// Where each release of CPython keeps what a stack needs, as byte offsets in a 64-bit build.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// An offset of 0 means that the release lacks the field, except in `frame.code` and `thread.frame_in_c_frame`.
typedef struct {
  uint8_t minor_version;
  bool free_threaded;
  uint8_t object_header;  // a variable-sized object's length comes next
  struct {
    uint8_t frame;
    bool has_c_frame;  // `frame` leads to a record on the C stack, which holds the frame
    uint8_t frame_in_c_frame;
    uint8_t id;  // the pthread_t
  } thread;
  struct {
    uint8_t previous;
    uint8_t code;
    uint8_t instruction;  // an index in 3.10, later a pointer
    uint8_t owner;        // from FIRST_SHIM_OWNER up, the frame only marks an entry from C
    uint8_t bytecode_copy;
  } frame;
  struct {
    uint8_t first_line;
    uint8_t version;
    uint8_t file;
    uint8_t name;
    uint8_t line_table;
    uint8_t first_traceable;
    uint8_t bytecode_copies;
    uint8_t size;  // from 3.11, the bytecode follows
  } code;
  struct {
    uint8_t ascii_size;
    uint8_t compact_size;
    uint8_t kind_shift;
  } string;
} PythonLayout;

enum { OWNER_GENERATOR = 1, FIRST_SHIM_OWNER = 3, CODE_UNIT = 2, REFERENCE_TAGS = 3 };

// NULL for a release that is not known.
const PythonLayout *python_layout(unsigned minor_version, bool free_threaded);

static inline const char *pointer_at(const char *object, size_t offset) {
  return *(const char *const *)(object + offset);
}

static inline int32_t int_at(const char *object, size_t offset) { return *(const int32_t *)(object + offset); }
static inline size_t size_at(const char *object, size_t offset) { return *(const size_t *)(object + offset); }

// Of a string, bytes or code object.
static inline size_t length_of(const PythonLayout *layout, const char *object) {
  return size_at(object, layout->object_header);
}
