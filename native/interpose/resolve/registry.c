#include "resolve/registry.h"

#include <ctype.h>
#include <dlfcn.h>
#include <string.h>

#include "base/lock.h"
#include "base/memory.h"
#include "log/definitions.h"
#include "log/thread.h"
#include "resolve/linking.h"
#include "resolve/loader.h"
#include "resolve/routes.h"

static EntryPoint unknown_entry_points[MAX_UNKNOWN_ENTRY_POINTS];
static size_t unknown_count;

static size_t known_count(void) { return COUNT_OF(resolver_entry_points) + entry_point_count; }

static EntryPoint *known_entry(size_t index) {
  return index < entry_point_count ? &entry_points[index] : &resolver_entry_points[index - entry_point_count];
}

void registry_for_each(void (*visit)(EntryPoint *)) {
  for (size_t i = 0; i < known_count(); i++) visit(known_entry(i));
  for (size_t i = 0; i < unknown_count; i++) visit(&unknown_entry_points[i]);
}

static EntryPoint *known_driver_entry(const char *symbol) {
  for (size_t i = 0; i < known_count(); i++) {
    EntryPoint *entry = known_entry(i);
    if (!entry->runtime && strcmp(entry->symbol, symbol) == 0) return entry;
  }
  return NULL;
}

bool registry_exports(const char *symbol) { return known_driver_entry(symbol) != NULL; }

static EntryPoint *add_unknown(const char *symbol) {
  size_t size = strlen(symbol) + 1;
  char *names = unknown_count < MAX_UNKNOWN_ENTRY_POINTS ? memory_allocate(2 * size) : NULL;
  if (!names) return NULL;
  memcpy(names, symbol, size);
  memcpy(names + size, symbol, strcspn(symbol, "_"));
  EntryPoint *entry = &unknown_entry_points[unknown_count];
  entry->symbol = names;
  entry->name = names + size;
  entry->wrapper = route_forward;
  entry->per_thread_stream = strstr(symbol, "_ptsz") || strstr(symbol, "_ptds");
  unknown_count++;
  return entry;
}

static EntryPoint *unknown_entry(const char *symbol) {
  EntryPoint *entry = NULL;
  recorder_lock();
  for (size_t i = 0; i < unknown_count && !entry; i++) {
    if (strcmp(unknown_entry_points[i].symbol, symbol) == 0) entry = &unknown_entry_points[i];
  }
  if (!entry) entry = add_unknown(symbol);
  recorder_unlock();
  if (!entry && thread_current()) define_loss("the driver has more new functions than the recorder can count");
  return entry;
}

static bool is_driver_style(const char *symbol) {
  return symbol[0] == 'c' && symbol[1] == 'u' && isupper((unsigned char)symbol[2]);
}

// Only the symbol's version tells which runtime's signature applies.
static EntryPoint *runtime_entry(const char *symbol, const LoadedModule *module) {
  if (strncmp(elf_soname(module), "libcudart", strlen("libcudart")) != 0) return NULL;
  for (EntryPoint *entry = entry_points; entry < entry_points + entry_point_count; entry++) {
    char version[VERSION_NAME_SIZE];
    if (!entry->runtime || strcmp(entry->symbol, symbol) != 0) continue;
    if (elf_function(module, symbol, entry_version(entry, version))) return entry;
  }
  return NULL;
}

EntryPoint *registry_by_symbol(const char *symbol, const LoadedModule *module) {
  if (!is_driver_style(symbol)) return runtime_entry(symbol, module);
  EntryPoint *entry = known_driver_entry(symbol);
  if (entry) return entry;
  return module_is_driver(module) && elf_function(module, symbol, NULL) ? unknown_entry(symbol) : NULL;
}

static bool has_name(const EntryPoint *entry, const char *name) {
  return !entry->runtime && strcmp(entry->name, name) == 0;
}

// Drivers return the addresses of their exported symbols, and a symbol fixes the signature.
static EntryPoint *by_address(const char *name, void *function) {
  LoadedModule module;
  if (!loaded_module_at(function, &module)) return NULL;
  for (size_t i = 0; i < known_count(); i++) {
    EntryPoint *entry = known_entry(i);
    if (has_name(entry, name) && elf_function(&module, entry->symbol, NULL) == function) return entry;
  }
  Dl_info info;
  bool exported = dladdr(function, &info) && info.dli_saddr == function && is_driver_style(info.dli_sname);
  return exported ? registry_by_symbol(info.dli_sname, &module) : NULL;
}

// The newest signature that the requested version has, per thread if that was asked for and exists.
static EntryPoint *by_version(const char *name, int version, bool per_thread_stream) {
  EntryPoint *best = NULL;
  for (size_t i = 0; i < known_count(); i++) {
    EntryPoint *entry = known_entry(i);
    if (!has_name(entry, name) || entry->since > version || (entry->per_thread_stream && !per_thread_stream)) continue;
    bool same_kind = best && entry->per_thread_stream == best->per_thread_stream;
    if (!best || (same_kind ? entry->since > best->since : entry->per_thread_stream)) best = entry;
  }
  return best;
}

EntryPoint *registry_by_query(const char *name, int version, bool per_thread_stream, void *function) {
  EntryPoint *entry = by_address(name, function);
  // A later release may have changed the signature.
  if (!entry && version <= entry_point_cuda_version) entry = by_version(name, version, per_thread_stream);
  return entry ? entry : unknown_entry(name);
}
