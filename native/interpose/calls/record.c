#include "calls/record.h"

#include "base/wire.h"
#include "log/calibration.h"
#include "log/clock.h"
#include "log/functions.h"
#include "trace_format.h"

enum {
  // Every field's tag and length, and an AddressInfo to follow.
  FIXED_ROOM = (CALL_FIELD_RETURNED + 12) * WIRE_MAX_FIELD,
  // From a record's `result` field to its `repeats`.
  REPEATS_OFFSET = 1 + sizeof(uint32_t) + 1 + sizeof(uint64_t),
};

uint8_t *write_items(uint8_t *at, uint32_t field, const Items *items) {
  if (!items->write) return at;
  uint8_t *body = wire_open(at, field);
  uint8_t *end = items->write(body, items);
  return end == body ? at : wire_close(body, end);
}

static uint8_t *write_inputs(uint8_t *at, const Call *call, const Signature *signature) {
  size_t count = signature->param_count;
  if (count == signature->output_count) return at;
  const Capture *captures = signature->captures;
  uint8_t *body = at = wire_open(at, CALL_FIELD_INPUTS);
  for (size_t i = 0; i < count; i++) {
    if (captures[i].source != FROM_OUTPUT) at = wire_varint(at, call->values[i]);
  }
  return wire_close(body, at);
}

static uint8_t *write_outputs(uint8_t *at, const Call *call, const Signature *signature) {
  if (signature->output_count == 0) return at;
  at = wire_varint(wire_tag(at, CALL_FIELD_OUTPUTS, WIRE_BYTES), signature->output_count * sizeof(uint64_t));
  for (size_t i = 0; i < signature->param_count; i++) {
    if (signature->captures[i].source == FROM_OUTPUT) at = wire_raw(at, &call->values[i], sizeof(uint64_t));
  }
  return at;
}

static uint8_t *write_repeats(uint8_t *at, uint32_t repeats, uint64_t last) {
  return wire_fixed64(wire_fixed32(at, CALL_FIELD_REPEATS, repeats), CALL_FIELD_LAST_REPEAT, last);
}

// All but `returned`. They have one size whatever their values, so a second writing replaces the first in place.
static inline uint8_t *write_late_fields(uint8_t *at, const Call *call, int result, uint64_t end) {
  const Signature *signature = call->entry->signature;
  at = write_outputs(at, call, signature);
  at = wire_fixed32(at, CALL_FIELD_RESULT, (uint32_t)result);
  at = wire_fixed64(at, CALL_FIELD_END, end);
  return signature->logging == LOGGING_POLL ? write_repeats(at, 0, 0) : at;
}

static inline void note_open_since(const Call *call, uint64_t ticks) {
  if (!call->depth) atomic_store_explicit(&call->thread->writer.activity.open_since, ticks, memory_order_relaxed);
}

static COLD void note_fault(const Domain *domain, uint64_t end) {
  window_note_fault(end);
  if (domain->ops->on_fault) domain->ops->on_fault();
}

static inline void note_return(const Call *call, uint64_t end) {
  note_open_since(call, 0);
  if (unlikely(call->result != RESULT_SUCCESS)) {
    if (domain_is_fault(call->entry->domain, call->result)) note_fault(call->entry->domain, end);
  } else if (call->entry->is_progress) {
    atomic_store_explicit(&call->thread->writer.activity.progress, end, memory_order_relaxed);
  }
}

void record_entry(Call *call, uint64_t context) {
  Thread *thread = call->thread;
  const Signature *signature = call->entry->signature;
  uint32_t function = entry_id(call->entry);
  size_t room = FIXED_ROOM + signature->param_count * WIRE_MAX_VARINT + call->items.most_bytes + call->addendum_room;
  uint8_t *record = log_reserve(&thread->writer, room);
  if (unlikely(!record)) {
    file_count_lost_call();
    return;
  }

  uint8_t *body = wire_open(record, CALL_CHUNK_FIELD_CALL);
  uint8_t *at = wire_uint(body, CALL_FIELD_FUNCTION, function);
  uint64_t start = call->start = clock_ticks();
  at = wire_fixed64(at, CALL_FIELD_START, start);
  at = wire_uint(at, CALL_FIELD_SITE, call->site);
  at = wire_uint(at, CALL_FIELD_CONTEXT, context);
  at = wire_uint(at, CALL_FIELD_DEPTH, call->depth);
  at = wire_uint(at, CALL_FIELD_FLAGS, call->flags);
  at = write_inputs(at, call, signature);
  at = write_items(at, CALL_FIELD_ITEMS, &call->items);
  at = wire_uint(at, CALL_FIELD_KERNEL, call->kernel);
  uint8_t *late_fields = at;
  at = wire_present_uint(write_late_fields(at, call, 0, 0), CALL_FIELD_RETURNED, false);
  uint8_t *end = wire_close(body, at);
  log_commit(&thread->writer, end);

  note_open_since(call, start);
  call->chunk = log_hold(&thread->writer);
  call->record = record;
  call->start = start;
  call->late_fields = late_fields + (end - at);
  call->record_end = end;
}

void record_return(Call *call, uint64_t end) {
  uint8_t *returned = call->record_end - 1;
  write_late_fields(call->late_fields, call, call->result, end);
  __atomic_store_n(returned, true, __ATOMIC_RELEASE);
  chunk_amended(call->chunk, call->late_fields, call->record_end);
  clock_keep_calibrated(end);
  note_return(call, end);
  log_release(&call->thread->writer, call->chunk);
}

bool record_retract(Call *call) {
  if (call->chunk->cursor != call->record_end || !log_retract(&call->thread->writer, call->chunk, call->record))
    return false;
  note_open_since(call, 0);
  log_release(&call->thread->writer, call->chunk);
  return true;
}

void record_repeat(Thread *thread, const Poll *poll, uint64_t end) {
  uint8_t *at = poll->late_fields + REPEATS_OFFSET;
  chunk_amended(thread->writer.chunk, at, write_repeats(at, poll->repeats, end));
  clock_keep_calibrated(end);
}

uint8_t *addendum_begin(Call *call, size_t size) {
  Chunk *chunk = call->chunk;
  if (chunk != call->thread->writer.chunk || chunk_room(chunk) < size + 2 * WIRE_MAX_FIELD || file_has_stopped())
    return NULL;
  return wire_uint(wire_open(chunk->cursor, CALL_CHUNK_FIELD_ADDENDUM), ADDENDUM_FIELD_DEPTH, call->depth);
}

void addendum_commit(Call *call, uint8_t *end) {
  log_commit(&call->thread->writer, wire_close(wire_open(call->chunk->cursor, CALL_CHUNK_FIELD_ADDENDUM), end));
}
