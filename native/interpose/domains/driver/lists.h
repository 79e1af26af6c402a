// Calls that take or return an array, recorded as items.
#pragma once

#include "calls/hook.h"

void list_access(HOOK, uint64_t descriptors, uint64_t count);
void list_copies(HOOK, uint64_t destinations, uint64_t sources, uint64_t sizes, uint64_t count);
void list_3d_copies(HOOK, uint64_t operations, uint64_t count);
void list_ranges(HOOK, uint64_t addresses, uint64_t sizes, uint64_t count);
void list_memory_operations(HOOK, uint64_t operations, uint64_t count);
void expect_handles(HOOK, uint64_t handles, const uint64_t *capacity);
void list_handles(HOOK, uint64_t handles, uint64_t count);
