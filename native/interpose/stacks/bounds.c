// pthread_getattr_np would tell a stack's extent, but it allocates, and for the main thread it can only guess.
#include "stacks/bounds.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "frames.h"

extern void *__libc_stack_end;

// The most that is probed at once. It is less than the gap that the kernel leaves below the main thread's stack, where
// a probe would make that stack grow.
enum { MAX_PROBED_BYTES = 64 << 20 };

static uintptr_t page_of(uintptr_t address) { return address - address % ARCH_PAGE_SIZE; }

// The kernel copies the signal set in before it rejects the request, which has no effect.
static bool page_is_readable(uintptr_t page) {
  PRESERVE_ERRNO;
  enum { NO_SUCH_REQUEST = -1, KERNEL_SIGSET_SIZE = 8 };
  return syscall(SYS_rt_sigprocmask, NO_SUCH_REQUEST, page, NULL, KERNEL_SIGSET_SIZE) != 0 && errno == EINVAL && page;
}

// Where the readable memory from `page` up ends, looking no further than `limit`.
static uintptr_t readable_until(uintptr_t page, uintptr_t limit) {
  while (page < limit && page_is_readable(page)) page += ARCH_PAGE_SIZE;
  return page;
}

// glibc puts a thread's descriptor just above its stack.
static uintptr_t top_of_own_stack(void) {
  bool is_main = syscall(SYS_gettid) == getpid();
  return is_main ? (uintptr_t)__libc_stack_end : (uintptr_t)pthread_self();
}

// An address is on the thread's own stack if no guard page or hole parts it from the top.
bool own_stack_extend(OwnStack *own, uintptr_t address) {
  if (!own->high) own->low = own->high = top_of_own_stack();
  if (address < own->floor || address >= own->high || own->low - address > MAX_PROBED_BYTES) return false;
  uintptr_t end = readable_until(page_of(address), own->low);
  if (end < own->low) {
    own->floor = end + ARCH_PAGE_SIZE;
    return false;
  }
  own->low = page_of(address);
  return true;
}

Window window_from(OwnStack *own, uintptr_t address) {
  if (own_stack_holds(own, address)) return (Window){address, own->high, true};
  return (Window){address, page_of(address), false};
}

uintptr_t window_probe(uintptr_t high, uintptr_t address) {
  return address - high > MAX_PROBED_BYTES ? high : readable_until(high, address + 1);
}
