// Where the loader would have sent a call that it bound to one of our exported wrappers.
#include "resolve/linking.h"

#include <dlfcn.h>
#include <stdio.h>

#include "base/lock.h"
#include "resolve/loader.h"

enum { CALL_SITES = 1 << 14, MAX_PROBES = 16 };

typedef enum { SCOPE_UNKNOWN, SCOPE_GLOBAL, SCOPE_LOCAL } Scope;

typedef struct {
  const void *_Atomic caller;  // stored last
  const EntryPoint *entry;
  void *function;
} CallSite;

static CallSite call_sites[CALL_SITES];

const char *entry_version(const EntryPoint *entry, char buffer[VERSION_NAME_SIZE]) {
  if (!entry->runtime) return NULL;
  snprintf(buffer, VERSION_NAME_SIZE, "libcudart.so.%d", entry->runtime);
  return buffer;
}

// Asks once for each major version, because asking takes the loader's lock and clears dlerror.
static bool runtime_is_local(const EntryPoint *entry, const char *version) {
  static _Atomic uint8_t scopes[UINT8_MAX + 1];
  if (scopes[entry->runtime] == SCOPE_UNKNOWN) {
    bool global = dlvsym(RTLD_NEXT, entry->symbol, version);
    if (!global) dlerror();
    scopes[entry->runtime] = global ? SCOPE_GLOBAL : SCOPE_LOCAL;
  }
  return scopes[entry->runtime] == SCOPE_LOCAL;
}

COLD void *entry_link(EntryPoint *entry) {
  PRESERVE_ERRNO;
  char buffer[VERSION_NAME_SIZE];
  const char *version = entry_version(entry, buffer);
  LoadedModule provider;
  void *function = loaded_function(entry->symbol, version, &provider);
  if (!function) return NULL;
  module_pin(&provider);
  entry->depends_on_caller = entry->runtime && runtime_is_local(entry, version);
  entry->linked = function;
  return function;
}

// Python packages bring renamed copies of the runtime, and a copy knows only the kernels that were registered with it.
static void *function_in_callers_copy(const EntryPoint *entry, const void *caller) {
  char buffer[VERSION_NAME_SIZE];
  const char *version = entry_version(entry, buffer);
  LoadedModule module;
  Object copy;
  const char *soname = loaded_module_at(caller, &module) ? elf_needed_library(&module, version) : NULL;
  if (!soname || !loaded_library(soname, &copy)) return NULL;
  module = object_module(&copy);
  module_pin(&module);
  return elf_function(&module, entry->symbol, version);
}

static COLD void *link_call_site(const EntryPoint *entry, const void *caller, CallSite *free_site) {
  PRESERVE_ERRNO;
  void *function = function_in_callers_copy(entry, caller);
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

void *entry_link_for(EntryPoint *entry, const void *caller) {
  size_t first = (uintptr_t)caller * UINT64_C(0x9e3779b97f4a7c15) >> 32;
  for (size_t probe = 0; probe < MAX_PROBES; probe++) {
    CallSite *site = &call_sites[(first + probe) % CALL_SITES];
    const void *known = atomic_load_explicit(&site->caller, memory_order_acquire);
    if (!known) return link_call_site(entry, caller, site);
    if (known == caller && site->entry == entry) return site->function;
  }
  return link_call_site(entry, caller, NULL);
}
