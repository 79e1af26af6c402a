#include "calls/handles.h"

_Atomic uint64_t handle_epoch;
_Atomic uint64_t handle_slots[HANDLE_SLOTS];

bool handle_trust(uint64_t handle) {
  if (handle_is_destroyed(handle)) return false;
  atomic_store_explicit(handle_slot(handle), handle ^ current_handle_epoch() << EPOCH_SHIFT, memory_order_relaxed);
  return true;
}

void handle_created(HOOK, uint64_t handle) {
  if (handle) atomic_store_explicit(handle_slot(handle), 0, memory_order_relaxed);
}

void handle_destroyed(HOOK, uint64_t handle) {
  atomic_store_explicit(handle_slot(handle), ~handle, memory_order_relaxed);
}

void doubt_handles(HOOK) { atomic_fetch_add_explicit(&handle_epoch, 1, memory_order_relaxed); }

void log_if_set(HOOK, uint64_t output) {
  if (output) call->wanted = true;
}
