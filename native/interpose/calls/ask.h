// Calls that the recorder makes itself. They bypass the wrappers, and are counted apart from the program's.
#pragma once

#include "base/pointers.h"
#include "entry_indexes.h"
#include "log/functions.h"
#include "resolve/linking.h"
#include "threads/thread.h"

static inline int ask(Thread *thread, EntryPoint *entry, const uint64_t *args) {
  PRESERVE_ERRNO;
  void *function = entry_function(entry);
  if (!function) return entry->domain->ops->missing_result;
  log_count_own(&thread->writer, entry_id(entry));
  return entry->signature->invoke(function, args);
}

// For a symbol without an ELF version.
#define ASK(thread, symbol, ...) ask(thread, &entry_points[ENTRY_##symbol], (const uint64_t[]){__VA_ARGS__})

// Defines a property from a function whose one parameter receives a version, as an int.
void ask_and_define_version(Thread *thread, const char *key, EntryPoint *query);
