#include "domains/host/signal_stack.h"

#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/loader.h"
#include "base/memory.h"
#include "frames.h"

// The program's own handlers run on it too, if they have SA_ONSTACK. The lowest page is a guard.
enum { STACK_SIZE = 1 << 20 };

static THREAD_LOCAL char *lent;
static void *_Atomic next_sigaltstack;

static stack_t present_stack(void) {
  stack_t stack = {.ss_flags = SS_DISABLE};
  syscall(SYS_sigaltstack, NULL, &stack);
  return stack;
}

void signal_stack_lend(void) {
  if (lent || !(present_stack().ss_flags & SS_DISABLE) || !(lent = memory_map(STACK_SIZE))) return;
  mprotect(lent, ARCH_PAGE_SIZE, PROT_NONE);
  syscall(SYS_sigaltstack, &(stack_t){.ss_sp = lent, .ss_size = STACK_SIZE}, NULL);
}

void signal_stack_take_back(void) {
  PRESERVE_ERRNO;
  if (!lent) return;
  if (present_stack().ss_sp == lent && syscall(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL) != 0) return;
  memory_unmap(lent, STACK_SIZE);
  lent = NULL;
}

size_t signal_stack_room(void) {
  stack_t stack = present_stack();
  return stack.ss_flags & SS_ONSTACK ? (size_t)((char *)&stack - (char *)stack.ss_sp) : SIZE_MAX;
}

__attribute__((constructor)) static void find_sigaltstack(void) { next_function(&next_sigaltstack, "sigaltstack"); }

EXPORT int sigaltstack(const stack_t *stack, stack_t *old) {
  int result = ((__typeof__(&sigaltstack))next_function(&next_sigaltstack, "sigaltstack"))(stack, old);
  if (result == 0 && old && lent && old->ss_sp == lent) *old = (stack_t){.ss_flags = SS_DISABLE};
  return result;
}
