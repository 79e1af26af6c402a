// The pointers that we hand out in place of those that a program looks up. Each leads to the very function that the
// lookup found, so a program may use several drivers, runtimes or interposers at once.
#pragma once

#include "resolve/entry_point.h"

// A function that records a call to `target` and makes it. Equal requests get the same pointer. `requester` is an
// address in the code that asked.
void *route_to(EntryPoint *entry, Target target, const void *requester);

// The wrapper of entry points whose signature is unknown.
INTERNAL void route_forward(void);
