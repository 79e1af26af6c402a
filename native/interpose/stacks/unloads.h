// Once a library is unloaded another may take its addresses, so whatever is cached by address belongs to an epoch.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"

// The low bits count the calls of dlclose under way, and the others those that have returned.
enum { UNLOADS_ONE_FINISHED = 1 << 10 };
extern INTERNAL _Atomic uint32_t unloads;

static inline uint32_t unload_epoch(void) { return atomic_load_explicit(&unloads, memory_order_acquire); }

// Nothing may be cached in an epoch during which addresses are changing hands.
static inline bool epoch_is_settled(uint32_t epoch) { return epoch % UNLOADS_ONE_FINISHED == 0; }
