#include "domains/nccl/library.h"

#include <dlfcn.h>

#include "base/loader.h"
#include "base/spare_stack.h"
#include "resolve/call_sites.h"

THREAD_LOCAL const void *nccl_in_use;

void *nccl_function(const char *symbol) {
  LoadedModule module;
  return loaded_module_at(nccl_in_use, &module) ? elf_function(&module, symbol, NULL) : NULL;
}

typedef struct {
  const char *symbol;
  const char *caller;  // its module's path
  int copies;
  void *function;
} Lookup;

static bool count_copy(const Object *object, void *context) {
  Lookup *lookup = context;
  LoadedModule module = object_module(object);
  void *function = module_is_recorder(&module) ? NULL : elf_function(&module, lookup->symbol, NULL);
  if (function && lookup->copies++ == 0) lookup->function = function;
  return false;
}

// The global scope comes first, and then the caller and what it depends on.
static void ask_loader(void *context) {
  Lookup *lookup = context;
  void *function = real_dlsym(RTLD_NEXT, lookup->symbol);
  void *handle = function || !*lookup->caller ? NULL : dlopen(lookup->caller, RTLD_LAZY | RTLD_NOLOAD);
  if (handle) {
    function = real_dlsym(handle, lookup->symbol);
    dlclose(handle);
  }
  dlerror();
  if (function) lookup->function = function;
}

static void *function_in_scope(const EntryPoint *entry, const void *caller) {
  LoadedModule module;
  Lookup lookup = {.symbol = entry->symbol, .caller = loaded_module_at(caller, &module) ? module.path : ""};
  object_search(count_copy, &lookup, &(Object){0});
  if (lookup.copies > 1) on_spare_stack(ask_loader, &lookup);
  if (loaded_module_at(lookup.function, &module)) module_pin(&module);
  return lookup.function;
}

// A call that a function of NCCL's ends with returns straight into the recorder.
static bool is_tail_call(const void *caller) {
  LoadedModule module;
  return loaded_module_at(caller, &module) && module_is_recorder(&module);
}

void *nccl_function_for(const EntryPoint *entry, const void *caller) {
  PRESERVE_ERRNO;
  void *function = is_tail_call(caller) ? nccl_function(entry->symbol) : NULL;
  return function ? function : function_for_call_site(entry, caller, function_in_scope);
}

bool is_call_within_library(const void *function, const void *caller) {
  PRESERVE_ERRNO;
  LoadedModule from, to;
  if (!loaded_module_at(caller, &from)) return false;
  return module_is_recorder(&from) || (loaded_module_at(function, &to) && to.dynamic == from.dynamic);
}
