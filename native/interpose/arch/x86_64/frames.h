// What the unwinder needs from the processor.
#pragma once

#include <stdint.h>

// DWARF register numbers.
enum { ARCH_DWARF_FRAME_POINTER = 6, ARCH_DWARF_STACK_POINTER = 7 };

enum {
  ARCH_PAGE_SIZE = 4096,
  ARCH_RED_ZONE = 128,     // bytes below the stack pointer that an interrupted function may be using
  ARCH_ADDRESS_BITS = 48,  // of code and stacks, unless a program asks for more
};

// What __builtin_frame_address(0) points at. The caller's stack pointer is the address just past it.
typedef struct {
  uintptr_t frame_pointer;
  uintptr_t return_address;
} FrameRecord;
