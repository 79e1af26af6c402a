// cuGetProcAddress, through which runtimes and frameworks get nearly all of their driver functions.
#pragma once

#include <stdint.h>

#include "base/compiler.h"

// These wrappers are not generated: they log nothing, and replace the function that the driver gives.
EXPORT int cuGetProcAddress(const char *name, void **function, int version, uint64_t flags);
EXPORT int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *status);

// Tells the resolver that this thread is calling cuInit, which a runtime does only once it has all of its functions.
void end_runtime_lookups(void);
