#include "resolve/call_sites.h"

#include "base/lock.h"

enum { CALL_SITES = 1 << 14, MAX_PROBES = 16 };

typedef struct {
  const void *_Atomic caller;  // stored last
  const EntryPoint *entry;
  void *function;
} CallSite;

static CallSite call_sites[CALL_SITES];

static COLD void *link_call_site(const EntryPoint *entry, const void *caller, FindFunction find, CallSite *free_site) {
  PRESERVE_ERRNO;
  void *function = find(entry, caller);
  if (!function) function = entry->linked;
  recorder_lock();
  if (free_site && !free_site->caller) {
    free_site->entry = entry;
    free_site->function = function;
    free_site->caller = caller;
  }
  recorder_unlock();
  return function;
}

void *function_for_call_site(const EntryPoint *entry, const void *caller, FindFunction find) {
  size_t first = (uintptr_t)caller * UINT64_C(0x9e3779b97f4a7c15) >> 32;
  for (size_t probe = 0; probe < MAX_PROBES; probe++) {
    CallSite *site = &call_sites[(first + probe) % CALL_SITES];
    const void *known = atomic_load_explicit(&site->caller, memory_order_acquire);
    if (!known) return link_call_site(entry, caller, find, site);
    if (known == caller && site->entry == entry) return site->function;
  }
  return link_call_site(entry, caller, find, NULL);
}
