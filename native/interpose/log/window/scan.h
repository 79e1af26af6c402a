// Merges the call chunks of all threads by time, and hands what comes before a cut to the keeper.
#pragma once

#include "log/chunk.h"

// Afterwards each chunk's `passed` says how far that got. A chunk that was closed by then is passed entirely.
void scan_until(uint64_t cut);
