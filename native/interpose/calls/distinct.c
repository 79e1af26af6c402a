#include "calls/distinct.h"

#include <stdatomic.h>
#include <string.h>

#include "base/fork.h"
#include "base/hash.h"
#include "base/pointers.h"
#include "table/entry_point.h"

// Room for every attribute of dozens of devices. What does not fit is logged each time.
enum { SLOTS = 16384, MAX_PROBES = 32 };

static _Atomic uint64_t seen[SLOTS];
static _Atomic bool in_use;

static void forget_seen(void) {
  if (atomic_exchange(&in_use, false)) memset(seen, 0, sizeof seen);
}
RESET_AFTER_FORK(forget_seen);

static uint64_t fingerprint_of(const Call *call) {
  const Signature *signature = call->entry->signature;
  uint64_t hash = hash_pair(0, word_of(call->entry));
  for (size_t i = 0; i < signature->param_count; i++) {
    if (!signature->captures[i].opaque) hash = hash_pair(hash, call->values[i]);
  }
  return hash ? hash : 1;
}

bool is_first_of_its_kind(const Call *call) {
  uint64_t fingerprint = fingerprint_of(call);
  for (size_t probe = 0; probe < MAX_PROBES; probe++) {
    _Atomic uint64_t *slot = &seen[(fingerprint + probe) % SLOTS];
    uint64_t found = atomic_load_explicit(slot, memory_order_relaxed);
    if (found == 0) {
      atomic_store(&in_use, true);
      if (atomic_compare_exchange_strong(slot, &found, fingerprint)) return true;
    }
    if (found == fingerprint) return false;
  }
  return true;
}
