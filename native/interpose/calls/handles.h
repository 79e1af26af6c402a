// A query on a dead handle can crash, so its entry must be on file while it runs. That costs a stack walk, which is
// spared once the handle has worked and nothing that could kill it has happened since.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"
#include "base/hash.h"
#include "calls/hook.h"

enum { HANDLE_SLOTS = 2048, EPOCH_SHIFT = 48 };

// Advances whenever a context or module may have died, taking unknown handles with it.
extern INTERNAL _Atomic uint64_t handle_epoch;

// Each holds a trusted handle mixed with the epoch, or a destroyed handle inverted. A collision only costs time.
extern INTERNAL _Atomic uint64_t handle_slots[HANDLE_SLOTS];

static inline uint64_t current_handle_epoch(void) { return atomic_load_explicit(&handle_epoch, memory_order_relaxed); }

static inline _Atomic uint64_t *handle_slot(uint64_t handle) {
  return &handle_slots[hash_pair(0, handle) % HANDLE_SLOTS];
}

static inline bool handle_is_trusted(uint64_t handle) {
  // Null and the two default streams cannot die.
  if (handle <= 2) return true;
  uint64_t slot = atomic_load_explicit(handle_slot(handle), memory_order_relaxed);
  return slot == (handle ^ current_handle_epoch() << EPOCH_SHIFT);
}

// It may have forgotten.
static inline bool handle_is_destroyed(uint64_t handle) {
  return atomic_load_explicit(handle_slot(handle), memory_order_relaxed) == ~handle;
}

// Trusts a handle with which a query has succeeded. Refuses one that the program is known to have destroyed.
bool handle_trust(uint64_t handle);

void handle_created(HOOK, uint64_t handle);
void handle_destroyed(HOOK, uint64_t handle);
void doubt_handles(HOOK);
void log_if_set(HOOK, uint64_t output);
