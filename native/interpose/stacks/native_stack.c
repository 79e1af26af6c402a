#include "stacks/native_stack.h"

#include "base/hash.h"
#include "base/wire.h"
#include "stacks/bounds.h"
#include "stacks/intern.h"
#include "stacks/unloads.h"
#include "stacks/unwind.h"
#include "stacks/walk_cache.h"
#include "trace_format.h"

static uint8_t *write_frames(uint8_t *at, const void *subject) {
  const NativeFrames *frames = subject;
  uint8_t *body = at = wire_open(at, NATIVE_STACK_FIELD_MODULES);
  for (uint32_t i = 0; i < frames->count; i++) at = wire_varint(at, frames->modules[i]);
  body = at = wire_open(wire_close(body, at), NATIVE_STACK_FIELD_OFFSETS);
  for (uint32_t i = 0; i < frames->count; i++) at = wire_varint(at, frames->offsets[i]);
  return wire_close(body, at);
}

static uint32_t intern_frames(const NativeFrames *frames) {
  if (!frames->count) return 0;
  uint64_t hash = hash_bytes(0, frames->modules, frames->count * sizeof *frames->modules);
  hash = hash_bytes(hash, frames->offsets, frames->count * sizeof *frames->offsets);
  uint32_t id = intern_find(DEFINITIONS_FIELD_NATIVE_STACK, hash);
  size_t size = 2 * (WIRE_MAX_FIELD + frames->count * WIRE_MAX_VARINT);
  return id ? id : intern_define(DEFINITIONS_FIELD_NATIVE_STACK, hash, size, write_frames, frames);
}

NativeStack native_stack_capture(StackThreadState *state, const FrameRecord *start) {
  // The caches hold ids as well as addresses.
  uint32_t epoch = unload_epoch() + capture_epoch * UNLOADS_ONE_FINISHED;
  NativeStack stack;
  if (own_stack_holds((uintptr_t)start) && walk_cache_find(start, own_stack.high, epoch, &stack)) return stack;
  unwind(state, start, epoch);
  stack = (NativeStack){intern_frames(&state->native), interpreter_for(&state->native)};
  walk_cache_store(&state->reads, epoch, stack);
  return stack;
}
