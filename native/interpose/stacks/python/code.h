// From an instruction in a code object to a PythonCode definition and a line.
#pragma once

#include <stdint.h>

#include "stacks/python/layout.h"

typedef struct {
  uint32_t code;  // PythonCode.id
  uint32_t line;
} PythonLocation;

PythonLocation python_code_locate(const PythonLayout *layout, const char *code, uint32_t instruction);

// A hash of the name of the code's file.
uint64_t python_code_file_hash(const PythonLayout *layout, const char *code);

void python_code_reset(void);
