#pragma once

#include "threads/call_state.h"

// Whether this is the process's first call of its function with these values, opaque ones aside.
bool is_first_of_its_kind(const Call *call);
