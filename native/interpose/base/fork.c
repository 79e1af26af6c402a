#include "base/fork.h"

#include <pthread.h>

#include "base/compiler.h"

// The linker brackets the section with these.
extern INTERNAL void (*const __start_cutrace_fork_hooks[])(void);
extern INTERNAL void (*const __stop_cutrace_fork_hooks[])(void);

static void reset_child(void) {
  PRESERVE_ERRNO;
  for (void (*const *hook)(void) = __start_cutrace_fork_hooks; hook < __stop_cutrace_fork_hooks; hook++) (*hook)();
}

__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(NULL, NULL, reset_child); }
