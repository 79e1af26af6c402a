#include "stacks/levels.h"

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "log/text.h"
#include "stacks/site.h"
#include "stacks/unwind.h"

// Frames further apart than this are taken to be on different stacks.
enum { SAME_STACK_DISTANCE = 1 << 20 };

typedef enum { NESTED, INTERRUPTED, LEFT } Relation;

static Span alternate_stack(void) {
  stack_t stack;
  if (syscall(SYS_sigaltstack, NULL, &stack) != 0 || stack.ss_flags & SS_DISABLE) return (Span){0};
  return (Span){(uintptr_t)stack.ss_sp, (uintptr_t)stack.ss_sp + stack.ss_size};
}

// A walk can end early, in code without unwind tables. To take a frame for left would corrupt it if it is not, so that
// needs proof; to take it for interrupted only costs a call its parent.
static Relation relation_to_missing(uintptr_t start, uintptr_t frame, FrameSearch search) {
  if (start - frame < ARCH_PAGE_SIZE) return LEFT;
  Span alternate = alternate_stack();
  bool was_in_handler = span_holds(alternate, frame, 1), ends_in_handler = span_holds(alternate, search.end, 1);
  if (was_in_handler == ends_in_handler) {
    bool same_stack = was_in_handler || (own_stack_holds(frame) && own_stack_holds(search.end));
    if (same_stack && search.end > frame) return LEFT;
    return !search.past_signal && frame - search.end < SAME_STACK_DISTANCE ? NESTED : INTERRUPTED;
  }
  return was_in_handler && own_stack_holds(search.end) ? LEFT : INTERRUPTED;
}

static Relation relation_to(const FrameRecord *start, uintptr_t frame) {
  PRESERVE_ERRNO;
  FrameSearch search = unwind_to(start, frame);
  if (search.found) return search.past_signal ? INTERRUPTED : NESTED;
  return search.overwritten ? LEFT : relation_to_missing((uintptr_t)start, frame, search);
}

static Thread *highest_in_use(Thread *thread) {
  Thread *highest = NULL;
  for (; thread; thread = thread->above) {
    if (thread_is_in_use(thread)) highest = thread;
  }
  return highest;
}

static Thread *interrupt(Thread *first, Thread *interrupted) {
  Thread *thread = thread_above(interrupted);
  if (!thread) return NULL;
  thread->calls.callback_depth = first->calls.callback_depth;
  // Each side may change the context behind the other's back.
  for (Thread *level = first; level; level = level->above) level->calls.context_is_known = false;
  return thread;
}

Thread *level_find(Thread *first, const FrameRecord *frame) {
  for (Thread *thread; (thread = highest_in_use(first));) {
    const CallThreadState *state = &thread->calls;
    uintptr_t busy = state->busy;
    uint32_t count = state->open_count;
    // A handler has found the level left, just now.
    if (!busy && !count) continue;
    uintptr_t earlier = busy ? busy : state->open[count - 1].frame;
    Relation relation = relation_to(frame, earlier);
    if (relation == NESTED && !busy) return thread;
    if (relation != LEFT) return interrupt(first, thread);
    thread_leave_calls(thread, count - (count && state->open[count - 1].frame == earlier));
  }
  return first;
}

// Never inlined, because a handler's walk looks for this function's frame record.
__attribute__((noinline)) void level_log_mark(Thread *first, MarkKind kind, uint64_t id, const char *name) {
  const FrameRecord *frame = __builtin_frame_address(0);
  Thread *thread = likely(!thread_is_in_use(first)) ? first : level_find(first, frame);
  if (!thread) return;
  level_claim(thread, frame);
  uint32_t site = name && kind != MARK_KIND_THREAD_NAME ? site_current(thread) : 0;
  log_mark(&thread->writer, kind, text_intern_string(name), id, site);
  level_release(thread);
}

// A thread that has not called CUDA is given no state for this.
static Stacks stacks_of_pass(void) {
  Thread *thread = current_thread;
  if (!thread || thread_is_in_use(thread)) return (Stacks){0};
  level_claim(thread, __builtin_frame_address(0));
  Stacks stacks = site_current_stacks(thread);
  level_release(thread);
  return stacks;
}

__attribute__((constructor)) static void serve_autograd(void) { autograd_stacks = stacks_of_pass; }
