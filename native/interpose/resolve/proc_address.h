#pragma once

// Tells the resolver that this thread is calling cuInit, which a runtime does only once it has all of its functions.
void end_runtime_lookups(void);
