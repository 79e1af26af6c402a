// A poll is logged on entry like any call, since it can crash. If it then says "not ready", as the same poll did
// before with nothing but polls in between, its record is taken back and the earlier one counts it.
#pragma once

#include "threads/call_state.h"

void poll_entered(const Call *call);

// Whether the call was folded into an earlier one, and so has no record any more.
bool poll_fold(Call *call, uint64_t end);
