// Reading a call's parameters into Call.values. One that lies in memory that cannot be read is 0.
#pragma once

#include "threads/call_state.h"

// Outputs become 0.
void values_read_inputs(Call *call);

// Only after a success.
void values_read_outputs(Call *call);
