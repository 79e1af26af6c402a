// The regions by which a pool describes its blocks through NVTX's memory extension. They are remembered here, because a
// region can end by a handle or with its heap, and the listener is told of each one by its address.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"

typedef enum { REGION_BEGINS, REGION_IS_RESIZED, REGION_ENDS } RegionChange;

extern INTERNAL void (*region_listener)(RegionChange change, uint64_t address, uint64_t size);

// Each takes the extension function's second argument, and returns what the program gets. `result` is the profiler's,
// if one `is_served` the call: then handles are its to make, and otherwise ours.
typedef uintptr_t RegionHook(uintptr_t subject, bool is_served, uintptr_t result);

RegionHook heap_register, heap_reset, regions_register, regions_resize, regions_unregister;
