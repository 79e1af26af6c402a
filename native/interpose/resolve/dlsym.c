// The dlsym hook, less the assembly that receives the call. It makes no CUDA call and creates no file.
#include <dlfcn.h>

#include "resolve/loader.h"
#include "resolve/registry.h"
#include "resolve/routes.h"
#include "stacks/nvtx/attach.h"

typedef struct {
  void *result;
  void *pass_to;  // if not NULL, the next dlsym, which must see the program's own return address
} Answer;

static Answer answer(void *result) { return (Answer){result, NULL}; }

static Answer pass_on(void) { return (Answer){NULL, next_dlsym()}; }

static bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }

// cuInit, cudaMalloc or __cudaLaunchKernel, but not cudnnCreate or cublasCreate.
static bool may_be_cuda(const char *name) {
  if (name && name[0] == '_' && name[1] == '_') name += 2;
  if (!name || name[0] != 'c' || name[1] != 'u') return false;
  return is_capital(name[2]) || (name[2] == 'd' && name[3] == 'a' && is_capital(name[4]));
}

// Our exported wrappers must not make a program believe that it has a driver, or a newer one than it has.
static bool is_ours_alone(const char *name) {
  LoadedModule provider;
  return registry_exports(name) && !loaded_function(name, NULL, &provider);
}

// Fails as the loader does, with a message for dlerror.
static void *not_found(const char *name) { return real_dlsym(RTLD_NEXT, name); }

static void *wrap(void *function, const char *name, const void *caller) {
  PRESERVE_ERRNO;
  LoadedModule module;
  if (!function || !loaded_module_at(function, &module)) return function;
  if (module_is_recorder(&module)) return is_ours_alone(name) ? not_found(name) : function;
  EntryPoint *entry = registry_by_symbol(name, &module);
  return entry ? route_to(entry, (Target){function, false}, caller) : function;
}

Answer dlsym_intercept(void *handle, const char *name, const void *caller) {
  void *nvtx = name && same_text(name, NVTX_INITIALIZER) ? nvtx_initializer_in(handle) : NULL;
  if (nvtx) return answer(nvtx);
  if (!may_be_cuda(name)) return pass_on();
  // A caller ahead of us finds our exported wrapper. One behind us is an interposer, whose calls we have seen.
  if (handle == RTLD_NEXT) return is_ours_alone(name) ? answer(not_found(name)) : pass_on();
  void *function = real_dlsym(handle, name);
  // Every default scope begins with the global one, which is ours; only the loader knows the rest of the caller's.
  if (!function && handle == RTLD_DEFAULT) return pass_on();
  return answer(wrap(function, name, caller));
}
