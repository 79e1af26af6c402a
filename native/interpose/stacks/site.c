#include "stacks/site.h"

#include "base/fork.h"
#include "base/wire.h"
#include "log/file.h"
#include "log/thread.h"
#include "stacks/intern.h"
#include "stacks/native_stack.h"
#include "stacks/nvtx/ranges.h"
#include "stacks/python/code.h"
#include "stacks/python/stack.h"
#include "stacks/repeats.h"
#include "stacks/unwind.h"

enum { SITE_NATIVE_STACK = 2, SITE_PYTHON_STACK = 3 };

typedef struct {
  uint32_t native_stack;
  uint32_t python_stack;
} Site;

static _Atomic bool caches_in_use;

static uint8_t *write_site(uint8_t *at, const void *subject) {
  const Site *site = subject;
  return wire_uint(wire_uint(at, SITE_NATIVE_STACK, site->native_stack), SITE_PYTHON_STACK, site->python_stack);
}

static uint32_t intern_site(Site site) {
  uint64_t key = (uint64_t)site.python_stack << 32 | site.native_stack;
  uint32_t id = intern_find(DEFINE_SITE, key);
  return id || !key ? id : intern_define(DEFINE_SITE, key, 2 * WIRE_MAX_FIELD, write_site, &site);
}

// Never inlined, because the walk starts from this function's frame record.
__attribute__((noinline)) uint32_t site_current(void) {
  Thread *thread = thread_current();
  // A signal handler that interrupts a capture finds the buffers taken.
  if (!thread || thread->stacks.busy || file_has_stopped()) return 0;
  if (unlikely(!caches_in_use)) caches_in_use = true;
  StackThreadState *state = &thread->stacks;
  state->busy = true;
  if (unlikely(state->name_is_waiting)) log_waiting_name(thread);
  NativeStack native = native_stack_capture(state, __builtin_frame_address(0));
  uint32_t python = native.interpreter ? python_stack_capture(native.interpreter, &state->python) : 0;
  uint32_t id = intern_site((Site){native.id, python});
  state->busy = false;
  return id;
}

static void forget_stacks(void) {
  if (!caches_in_use) return;
  caches_in_use = false;
  intern_reset();
  repeats_reset();
  unwind_reset();
  interpreters_reset();
  python_code_reset();
}
RESET_AFTER_FORK(forget_stacks);
