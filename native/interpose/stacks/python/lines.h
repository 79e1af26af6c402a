// Decodes a code object's line table. PyCode_Addr2Line would do it, but in some releases it takes a lock.
#pragma once

#include <stdint.h>

#include "base/objects.h"

typedef struct {
  uint32_t line;        // 0 for an instruction that has none
  uint32_t table_used;  // how many of the table's bytes decided it
} SourceLine;

// `instruction` counts two-byte code units.
SourceLine line_in_3_10_table(Bytes table, int32_t first_line, uint32_t instruction);
SourceLine line_in_location_table(Bytes table, int32_t first_line, uint32_t instruction);
