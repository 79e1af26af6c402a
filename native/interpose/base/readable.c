#include "base/readable.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/objects.h"
#include "base/pointers.h"
#include "frames.h"

extern void *__libc_stack_end;

// The most by which the known stack grows at once. It is less than the gap that the kernel leaves below the main
// thread's stack, where a probe would make that stack grow.
enum { MAX_STACK_GROWTH = 64 << 20 };

THREAD_LOCAL Span own_stack;

// The stack is known not to reach below this.
static THREAD_LOCAL uintptr_t stack_floor;

static uintptr_t page_of(uintptr_t address) { return address - address % ARCH_PAGE_SIZE; }

// The kernel copies the signal set in before it rejects the request, which has no effect. No sandbox forbids this call,
// as some do process_vm_readv.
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

// glibc puts a thread's descriptor just above its stack. pthread_getattr_np would tell the stack's extent, but it
// allocates, and for the main thread it can only guess.
static uintptr_t top_of_own_stack(void) {
  bool is_main = syscall(SYS_gettid) == getpid();
  return is_main ? (uintptr_t)__libc_stack_end : (uintptr_t)pthread_self();
}

// An address is on the thread's own stack if no guard page or hole parts it from the top.
bool own_stack_extend(uintptr_t address) {
  if (!own_stack.high) {
    uintptr_t top = own_stack.low = top_of_own_stack();
    atomic_signal_fence(memory_order_seq_cst);
    own_stack.high = top;
  }
  if (address < stack_floor || address >= own_stack.high || own_stack.low - address > MAX_STACK_GROWTH) return false;
  uintptr_t end = readable_until(page_of(address), own_stack.low);
  if (end < own_stack.low) {
    stack_floor = end + ARCH_PAGE_SIZE;
    return false;
  }
  own_stack.low = page_of(address);
  return true;
}

Span readable_around(uintptr_t address, size_t size) {
  if (!is_followable(address)) return (Span){0};
  own_stack_holds((uintptr_t)__builtin_frame_address(0));
  if (span_holds(own_stack, address, size)) return own_stack;
  Bytes constants = constants_around(address);
  Span span = {(uintptr_t)constants.start, (uintptr_t)constants.start + constants.size};
  if (span_holds(span, address, size)) return span;
  return (Span){page_of(address), readable_until(page_of(address), address + size)};
}

size_t readable_size(uintptr_t address, size_t size) {
  Span span = readable_around(address, size);
  if (span.high <= address) return 0;
  return size < span.high - address ? size : span.high - address;
}

size_t readable_string_length(uintptr_t address, size_t most) {
  size_t length = 0;
  while (length < most) {
    uintptr_t at = address + length, end = readable_around(at, 1).high;
    if (end <= at) break;
    size_t room = end - at < most - length ? end - at : most - length;
    size_t found = strnlen(pointer_to(at), room);
    length += found;
    if (found < room) break;
  }
  return length;
}
