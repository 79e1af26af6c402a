// Boils a function's call frame instructions down to the one step that leads from an address to its caller. Only the
// stack pointer, the frame pointer and the return address are followed: compilers find frames through nothing else.
#pragma once

#include <stdint.h>

#include "base/objects.h"

typedef enum {
  BASE_UNKNOWN,
  BASE_UNCHANGED,  // the register still holds the caller's value
  BASE_STACK_POINTER,
  BASE_FRAME_POINTER,
  BASE_CFA,  // the canonical frame address, which is the caller's stack pointer
} Base;

// Each base and offset give an address. The CFA is that address, or is stored there; the others are stored there.
typedef struct {
  int32_t cfa_offset;
  int32_t frame_pointer_offset : 12;
  int32_t return_offset : 9;
  uint32_t cfa_base : 3;
  uint32_t frame_pointer_base : 3;
  uint32_t return_base : 3;
  uint32_t cfa_is_stored : 1;
  uint32_t is_signal_frame : 1;
} UnwindRule;

// All zeros, which ends a walk, if the object does not say or says something that a rule cannot express.
UnwindRule cfi_rule_at(const Object *object, uintptr_t address);
