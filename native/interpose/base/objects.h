// The ELF objects that the dynamic loader has mapped, read in place.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/elf.h"

// Valid while the object stays loaded, as it does while one of its functions is on the calling thread's stack.
typedef struct {
  const char *name;  // as it was given to the loader; empty for the executable
  uintptr_t bias;
  const ElfW(Phdr) * segments;
  size_t segment_count;
} Object;

typedef struct {
  const uint8_t *start;
  size_t size;
} Bytes;

// Call with no recorder lock held.
bool object_find(uintptr_t address, Object *object);

// The first object in load order that `accepts` takes. Call with no recorder lock held.
bool object_search(bool (*accepts)(const Object *object, void *context), void *context, Object *object);

LoadedModule object_module(const Object *object);

// The first segment of a type; empty if there is none.
Bytes object_segment(const Object *object, uint32_t type);

// The loaded segment that holds an address; empty if there is none.
Bytes object_segment_around(const Object *object, uintptr_t address);

// Whether the address is in a segment that was writable when it was loaded.
bool object_is_writable_at(const Object *object, uintptr_t address);

// Replaces a word that the loader filled in, even where it has since sealed it. Fails if the word cannot be written.
bool object_store(const Object *object, void **slot, void *function);

// The read-only segment of any object that holds an address; empty if there is none, or finding it would need a lock.
Bytes constants_around(uintptr_t address);

Bytes object_build_id(const Object *object);
