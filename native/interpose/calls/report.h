// For a domain that is `reported`: its calls are not intercepted, but logged by its own code when it hears of them.
#pragma once

#include "calls/call.h"
#include "entry_indexes.h"

// Logs a call of the row, with this result and these arguments, and the present stack.
#define REPORT(symbol, result, ...) call_report(&entry_points[ENTRY_##symbol], (uint64_t[]){__VA_ARGS__}, result)
