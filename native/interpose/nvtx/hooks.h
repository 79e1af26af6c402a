// The functions that we put into NVTX's tables. Each takes at most two integers or pointers and returns at most one,
// so a single type serves for all.
#pragma once

#include <stdint.h>

typedef uintptr_t NvtxFunction(uintptr_t first, uintptr_t second);

typedef enum { NVTX_CORE = 1, NVTX_DOMAINS = 5 } NvtxTable;

typedef struct {
  NvtxTable table;
  unsigned slot;
  NvtxFunction *alone;    // for when no profiler wants NVTX
  NvtxFunction *chained;  // calls the profiler's function too, and returns its result
} NvtxHook;

enum { NVTX_HOOK_COUNT = 18 };

extern const NvtxHook nvtx_hooks[NVTX_HOOK_COUNT];

// The profiler's function for each hook; NULL where it has none.
extern NvtxFunction *nvtx_profiler_functions[NVTX_HOOK_COUNT];
