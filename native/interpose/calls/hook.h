// A hook is a function that a row of the call table names in `before`, `entered` or `after`. A `before` hook runs once
// the inputs are read, and may fill in the call's kernel and items or replace an argument. An `entered` hook runs once
// the entry is on file, before the real call. An `after` hook runs whatever the result; outputs are 0 unless the call
// succeeded. Any pointer or count of the program's may be wild, so a hook asks base/readable.h before it reads.
#pragma once

#include <stdint.h>

#include "threads/call_state.h"

// Every hook's first parameter.
#define HOOK __attribute__((unused)) Call *call
