// Function ids, which entry_id hands out in order of first use.
#pragma once

#include <stddef.h>

#include "table/entry_point.h"

// Every id is below this.
size_t function_id_limit(void);

uint32_t entry_define(EntryPoint *entry);

// The Function.id, defined on first use; 0 if that failed. Needs a thread from thread_current.
static inline uint32_t entry_id(EntryPoint *entry) {
  uint32_t id = atomic_load_explicit(&entry->id, memory_order_acquire);
  return likely(id) ? id : entry_define(entry);
}
