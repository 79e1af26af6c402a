// Calls that the recorder makes itself. They bypass the wrappers, and are counted apart from the program's.
#pragma once

#include "calls/cuda.h"
#include "entry_indexes.h"
#include "log/log.h"
#include "resolve/entry_point.h"

static inline int ask(Thread *thread, EntryPoint *entry, const uint64_t *args) {
  PRESERVE_ERRNO;
  void *function = entry_function(entry);
  if (!function) return RESULT_SYMBOL_NOT_FOUND;
  log_count_own(thread, entry_id(entry));
  return entry->signature->invoke(function, args);
}

#define ASK_DRIVER(thread, symbol, ...) ask(thread, &entry_points[ENTRY_##symbol], (const uint64_t[]){__VA_ARGS__})
