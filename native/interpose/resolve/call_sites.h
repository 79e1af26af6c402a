// Remembers where the linked calls from each address go, for a library of which a process may hold several copies.
#pragma once

#include "table/entry_point.h"

// NULL stands for the function that EntryPoint.linked holds.
typedef void *(*FindFunction)(const EntryPoint *entry, const void *caller);

void *function_for_call_site(const EntryPoint *entry, const void *caller, FindFunction find);
