#include "stacks/site.h"

#include "base/fork.h"
#include "base/hash.h"
#include "base/wire.h"
#include "log/file.h"
#include "stacks/cache.h"
#include "stacks/intern.h"
#include "stacks/native_stack.h"
#include "stacks/python/code.h"
#include "stacks/python/stack.h"
#include "stacks/unwind.h"
#include "stacks/walk_cache.h"
#include "threads/pending_marks.h"
#include "threads/thread.h"
#include "trace_format.h"

typedef struct {
  uint32_t native_stack;
  uint32_t python_stack;
} Site;

typedef union {
  struct {
    uint64_t shortcut;
    uint32_t native_stack;
    uint32_t site;
  };
  CacheValue cached;
} Recent;

static _Atomic bool caches_in_use;

// Real programs push the large table of ids out of the processor's caches between calls, so one look into this small
// table saves two slow ones.
DEFINE_CACHE(recent, 12);

static uint8_t *write_site(uint8_t *at, const void *subject) {
  const Site *site = subject;
  return wire_uint(wire_uint(at, SITE_FIELD_NATIVE_STACK, site->native_stack), SITE_FIELD_PYTHON_STACK,
                   site->python_stack);
}

static uint32_t intern_site(Site site) {
  uint64_t key = (uint64_t)site.python_stack << 32 | site.native_stack;
  uint32_t id = intern_find(DEFINITIONS_FIELD_SITE, key);
  return id || !key ? id : intern_define(DEFINITIONS_FIELD_SITE, key, 2 * WIRE_MAX_FIELD, write_site, &site);
}

static uint32_t site_of(NativeStack native, PythonFrames *frames) {
  uint64_t shortcut = python_stack_gather(native.interpreter, frames);
  uint64_t key = hash_pair(shortcut, native.id) | 1;
  Recent known;
  if (cache_find(recent, key, capture_epoch, &known.cached) && known.shortcut == shortcut &&
      known.native_stack == native.id)
    return known.site;
  uint32_t id = intern_site((Site){native.id, python_stack_intern(native.interpreter, frames, shortcut)});
  if (shortcut && id) cache_store(recent, key, capture_epoch, (Recent){{shortcut, native.id, id}}.cached);
  return id;
}

// Never inlined, because the walk starts from this function's frame record.
__attribute__((noinline)) uint32_t site_current(Thread *thread) {
  if (file_has_stopped()) return 0;
  if (unlikely(!caches_in_use)) caches_in_use = true;
  StackThreadState *state = &thread->stacks;
  if (unlikely(state->name_is_pending)) {
    state->name_is_pending = false;
    pending_log_name(&thread->writer);
  }
  capture_epoch = definition_epoch();
  return site_of(native_stack_capture(state, __builtin_frame_address(0)), &state->python);
}

static void forget_stacks(void) {
  if (!caches_in_use) return;
  caches_in_use = false;
  cache_clear(recent);
  intern_reset();
  walk_cache_reset();
  unwind_reset();
  interpreters_reset();
  python_code_reset();
}
RESET_AFTER_FORK(forget_stacks);
