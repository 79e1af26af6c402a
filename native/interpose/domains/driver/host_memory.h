// Which words of a kernel's parameters point to the host's ordinary memory.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "threads/thread.h"

// Added to the offset of such a word, which is a multiple of 8. src/trace/host-words.ts has the same order.
typedef enum { HOST_NONE, HOST_STACK, HOST_HEAP, HOST_VARIABLE, HOST_MAPPING } HostRegion;

// Larger structures are mostly tables, whose unused part holds whatever the stack held before.
enum { MAX_HOST_STRUCTURE = 128, MAX_VENDORS_HOST_STRUCTURE = 64 };

// For a word in a parameter of this size. An executable at a fixed address has its heap among numbers that are as
// likely to be sizes, which only a kernel's signature tells apart, and that says nothing of a structure's members.
// Among those, a flag written over a stale pointer leaves the rest of it in the padding, and seldom an aligned address.
static inline bool may_be_host_address(uint64_t word, size_t size) {
  return word >> 47 == 0 && (size == sizeof word ? word >= 0x400000 : word >> 32 && word % 4 == 0);
}

// For a word that is not near the memory which CUDA is known to have. It never touches the memory.
HostRegion host_region_of(Thread *thread, uint64_t word);
