// Finds the call frame instructions for an address, through the search table in .eh_frame_hdr.
#pragma once

#include "base/objects.h"
#include "stacks/dwarf.h"

// A frame description entry, together with its common information entry.
typedef struct {
  uintptr_t start;
  uint64_t code_alignment;
  int64_t data_alignment;
  uint64_t return_register;
  uint8_t address_encoding;
  bool has_augmentation_data;
  bool is_signal_frame;
  Reader common_instructions;
  Reader instructions;
} FrameDescription;

bool eh_frame_find(const Object *object, uintptr_t address, FrameDescription *description);

uintptr_t eh_frame_read_address(Reader *reader, uint8_t encoding);
