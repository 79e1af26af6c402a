#include "domains/runtime/copies.h"

#include <dlfcn.h>

#include "base/loader.h"
#include "base/lock.h"

enum { CALL_SITES = 1 << 14, MAX_PROBES = 16 };

typedef enum { SCOPE_UNKNOWN, SCOPE_GLOBAL, SCOPE_LOCAL } Scope;

typedef struct {
  const void *_Atomic caller;  // stored last
  const EntryPoint *entry;
  void *function;
} CallSite;

static CallSite call_sites[CALL_SITES];

// Asks once for each major version, because asking takes the loader's lock and clears dlerror.
bool runtime_is_local(const EntryPoint *entry) {
  static _Atomic uint8_t scopes[UINT8_MAX + 1];
  if (scopes[entry->major] == SCOPE_UNKNOWN) {
    bool global = dlvsym(RTLD_NEXT, entry->symbol, entry->symbol_version);
    if (!global) dlerror();
    scopes[entry->major] = global ? SCOPE_GLOBAL : SCOPE_LOCAL;
  }
  return scopes[entry->major] == SCOPE_LOCAL;
}

static void *function_in_callers_copy(const EntryPoint *entry, const void *caller) {
  const char *version = entry->symbol_version;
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

void *runtime_function_for(const EntryPoint *entry, const void *caller) {
  size_t first = (uintptr_t)caller * UINT64_C(0x9e3779b97f4a7c15) >> 32;
  for (size_t probe = 0; probe < MAX_PROBES; probe++) {
    CallSite *site = &call_sites[(first + probe) % CALL_SITES];
    const void *known = atomic_load_explicit(&site->caller, memory_order_acquire);
    if (!known) return link_call_site(entry, caller, site);
    if (known == caller && site->entry == entry) return site->function;
  }
  return link_call_site(entry, caller, NULL);
}
