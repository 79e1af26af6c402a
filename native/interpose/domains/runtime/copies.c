#include "domains/runtime/copies.h"

#include <dlfcn.h>

#include "base/loader.h"
#include "resolve/call_sites.h"

typedef enum { SCOPE_UNKNOWN, SCOPE_GLOBAL, SCOPE_LOCAL } Scope;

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

void *runtime_function_for(const EntryPoint *entry, const void *caller) {
  return function_for_call_site(entry, caller, function_in_callers_copy);
}
