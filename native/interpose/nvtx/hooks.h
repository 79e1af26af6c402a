// The functions that we put into NVTX's tables. Each takes at most four integers or pointers and returns at most one,
// so a single type serves for all.
#pragma once

#include <stdint.h>

typedef uintptr_t NvtxFunction(uintptr_t first, uintptr_t second, uintptr_t third, uintptr_t fourth);

// The first two are NVTX's own numbers. An extension has a table apart, and an initialiser of its own: its number
// stands negated here.
typedef enum { NVTX_CORE = 1, NVTX_DOMAINS = 5, NVTX_MEMORY = -1, NVTX_PAYLOADS = -2 } NvtxTable;

typedef struct {
  NvtxTable table;
  unsigned slot;
  NvtxFunction *alone;    // for when no profiler wants NVTX
  NvtxFunction *chained;  // calls the profiler's function too, and returns its result
} NvtxHook;

enum { NVTX_HOOK_COUNT = 28 };

extern const NvtxHook nvtx_hooks[NVTX_HOOK_COUNT];

// The profiler's function for each hook; NULL where it has none.
extern NvtxFunction *nvtx_profiler_functions[NVTX_HOOK_COUNT];
