// Where the loader would have sent a call that it bound to one of our exported wrappers.
#pragma once

#include "table/entry_point.h"

void *entry_link(EntryPoint *entry);

// The real function, whoever calls. NULL if no loaded library has it.
static inline void *entry_function(EntryPoint *entry) {
  void *function = atomic_load_explicit(&entry->linked, memory_order_acquire);
  return likely(function) ? function : entry_link(entry);
}

// The same for a call from this address.
static inline void *entry_function_for(EntryPoint *entry, const void *caller) {
  void *function = entry_function(entry);
  if (likely(!atomic_load_explicit(&entry->depends_on_caller, memory_order_relaxed))) return function;
  return entry->domain->ops->function_for_caller(entry, caller);
}
