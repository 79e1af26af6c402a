// Reading a call's parameters into Call.values.
#pragma once

#include "threads/call_state.h"

// Outputs become 0.
void values_read_inputs(Call *call);

// Only after a success.
void values_read_outputs(Call *call);
