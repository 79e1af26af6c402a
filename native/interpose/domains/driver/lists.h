// Calls that take or return an array, recorded as items or as the few values that matter.
#pragma once

#include "calls/hook.h"

void list_access(HOOK, uint64_t descriptors, uint64_t count);
void list_copies(HOOK, uint64_t destinations, uint64_t sources, uint64_t sizes, uint64_t count, uint64_t attributes,
                 uint64_t first_rows, uint64_t attribute_count);
void list_3d_copies(HOOK, uint64_t operations, uint64_t count);
void list_ranges(HOOK, uint64_t addresses, uint64_t sizes, uint64_t count);
void list_memory_operations(HOOK, uint64_t operations, uint64_t count);
void expect_handles(HOOK, uint64_t handles, const uint64_t *capacity);
void list_handles(HOOK, uint64_t handles, uint64_t count);
void read_launch_attributes(HOOK, uint64_t attributes, uint64_t count, uint64_t *programmatic_event,
                            uint64_t *completion_event, uint64_t *shared_memory_mode);
void read_bodies(HOOK, uint64_t graphs, uint64_t count, uint64_t *first, uint64_t *second);

// A launch's part in a programmatic dependent launch.
typedef struct {
  bool on_predecessor;  // it may start before the kernel before it in its stream has ended
  bool records_event;   // a kernel on another stream may start before it has ended
} Dependence;

Dependence read_dependence(uint64_t attributes, uint64_t count);
