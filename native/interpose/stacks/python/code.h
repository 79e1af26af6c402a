// From an instruction in a code object to a PythonCode definition and a line.
#pragma once

#include <stdint.h>

#include "stacks/python/layout.h"
#include "stacks/python/lines.h"
#include "stacks/python/text.h"

typedef struct {
  uint32_t code;  // PythonCode.id
  uint32_t line;
} PythonLocation;

PythonLocation python_code_locate(const PythonLayout *layout, const char *code, uint32_t instruction);

// Its two halves, for one who holds copies of the code object, its line table and its names.
SourceLine python_code_line(const PythonLayout *layout, const char *code, Bytes table, uint32_t instruction);
uint32_t python_code_intern(PythonString function, PythonString file);

// A hash of the name of the code's file.
uint64_t python_code_file_hash(const PythonLayout *layout, const char *code);

void python_code_reset(void);
