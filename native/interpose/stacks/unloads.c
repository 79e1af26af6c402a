// Unlike dlopen and dlsym, dlclose does not look at its caller's address, so wrapping it changes nothing. An unload
// that bypasses the wrapper can cost a wrong stack but not a crash: no cache points into a library.
#include "stacks/unloads.h"

#include <dlfcn.h>

#include "base/fork.h"
#include "resolve/loader.h"

typedef int Dlclose(void *handle);

_Atomic uint32_t unloads;
static THREAD_LOCAL uint32_t unloads_on_thread;

static Dlclose *next_dlclose(void) {
  static Dlclose *_Atomic next;
  if (!next) next = (Dlclose *)real_dlsym(RTLD_NEXT, "dlclose");
  return next;
}

EXPORT int dlclose(void *handle) {
  Dlclose *next = next_dlclose();
  unloads_on_thread++;
  unloads++;
  int result = next(handle);
  unloads += UNLOADS_ONE_FINISHED - 1;
  unloads_on_thread--;
  return result;
}

static void forget_other_threads(void) { unloads = unloads_on_thread; }
RESET_AFTER_FORK(forget_other_threads);
