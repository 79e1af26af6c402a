// Another preloaded tool. It hooks cuInit and finds the real one with RTLD_NEXT or, with BY_HANDLE, in the driver.
// With HOOK_DLSYM it also answers lookups of cuInit.
#include <dlfcn.h>
#include <string.h>

#include "check.h"

CUresult cuInit(unsigned flags) {
  puts("interposed");
#ifdef BY_HANDLE
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
#else
  void *library = RTLD_NEXT;
#endif
  return ((__typeof__(&cuInit))dlsym(library, "cuInit"))(flags);
}

#ifdef HOOK_DLSYM
static __typeof__(&cuInit) looked_up;

static CUresult init_for_lookups(unsigned flags) {
  puts("interposed");
  return looked_up(flags);
}

void *dlsym(void *handle, const char *name) {
  // Tools reach the next dlsym through a version, since their own has taken the name.
  __typeof__(&dlsym) libc_dlsym = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
  __typeof__(&dlsym) next = libc_dlsym(RTLD_NEXT, "dlsym");
  void *function = next(handle, name);
  if (!function || strcmp(name, "cuInit")) return function;
  looked_up = function;
  return init_for_lookups;
}
#endif
