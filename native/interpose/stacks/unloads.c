// Unlike dlopen and dlsym, dlclose does not look at its caller's address, so wrapping it changes nothing. An unload
// that bypasses the wrapper can cost a wrong stack but not a crash: no cache points into a library.
#include "stacks/unloads.h"

#include <dlfcn.h>

#include "base/fork.h"
#include "base/loader.h"

_Atomic uint32_t unloads;
static THREAD_LOCAL uint32_t unloads_on_thread;

EXPORT int dlclose(void *handle) {
  static void *_Atomic cache;
  __typeof__(&dlclose) next = next_function(&cache, "dlclose");
  unloads_on_thread++;
  unloads++;
  int result = next(handle);
  unloads += UNLOADS_ONE_FINISHED - 1;
  unloads_on_thread--;
  return result;
}

static void forget_other_threads(void) { unloads = unloads_on_thread; }
RESET_AFTER_FORK(forget_other_threads);
