#include "table/entry_point.h"

#include <string.h>

#include "base/lock.h"
#include "base/memory.h"

static EntryPoint unknown_entry_points[MAX_UNKNOWN_ENTRY_POINTS];
static size_t unknown_count;

EntryPoint *entry_by_symbol(const Domain *domain, const char *symbol) {
  for (EntryPoint *entry = domain->entries; entry < domain->entries + domain->entry_count; entry++) {
    if (!entry->symbol_version && strcmp(entry->symbol, symbol) == 0) return entry;
  }
  return NULL;
}

static EntryPoint *add_unknown(Domain *domain, const char *symbol, void *wrapper) {
  size_t size = strlen(symbol) + 1;
  char *names = unknown_count < MAX_UNKNOWN_ENTRY_POINTS ? memory_allocate(2 * size) : NULL;
  if (!names) return NULL;
  memcpy(names, symbol, size);
  memcpy(names + size, symbol, strcspn(symbol, "_"));
  EntryPoint *entry = &unknown_entry_points[unknown_count];
  entry->domain = domain;
  entry->symbol = names;
  entry->name = names + size;
  entry->wrapper = wrapper;
  entry->per_thread_stream = strstr(symbol, "_ptsz") || strstr(symbol, "_ptds");
  unknown_count++;
  return entry;
}

EntryPoint *entry_for_unknown(Domain *domain, const char *symbol, void *wrapper) {
  EntryPoint *entry = NULL;
  recorder_lock();
  for (size_t i = 0; i < unknown_count && !entry; i++) {
    if (strcmp(unknown_entry_points[i].symbol, symbol) == 0) entry = &unknown_entry_points[i];
  }
  if (!entry) entry = add_unknown(domain, symbol, wrapper);
  recorder_unlock();
  return entry;
}

void entry_for_each(void (*visit)(EntryPoint *)) {
  for (size_t i = 0; i < entry_point_count; i++) visit(&entry_points[i]);
  for (size_t i = 0; i < unknown_count; i++) visit(&unknown_entry_points[i]);
}
