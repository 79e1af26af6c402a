// The latest call on each channel of a communicator, which says how far that channel had got.
#pragma once

#include "log/window/taken.h"

// Whether the call names any channel. A graph's launch lists those that it advances, and most list none.
bool has_counts(const Taken *taken);

void take_counts(Taken *taken);
