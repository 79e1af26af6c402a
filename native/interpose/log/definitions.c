#include "log/definitions.h"

#include "base/fork.h"
#include "base/lock.h"
#include "base/wire.h"
#include "log/chunk.h"
#include "log/file.h"
#include "log/options.h"
#include "log/window/old_definitions.h"
#include "log/window/window.h"
#include "trace_format.h"

enum {
  // An epoch ends when its definitions take this share of the window, and more than a job's usual stacks do.
  EPOCHS_IN_WINDOW = 8,
  SMALLEST_EPOCH = 4 << 20,
  // Ids start again above those of the texts that are remembered for ever.
  LAST_ID = INT32_MAX,
  FIRST_REUSED_ID = 1 << 24,
};

_Atomic uint32_t definitions_epoch;
static Chunk *chunk;
static uint8_t *open_body;
static uint64_t epoch_size;
static void (*begin_epoch)(void);

void definitions_on_epoch(void (*begin)(void)) { begin_epoch = begin; }

uint32_t definition_next_id(DefinitionsField kind, uint32_t last) {
  do last = last < LAST_ID ? last + 1 : FIRST_REUSED_ID;
  while (last >= FIRST_REUSED_ID && is_old_definition(kind, last));
  return last;
}

static bool is_epoch_over(void) {
  if (epoch_size > options.max_size / (2 * EPOCHS_IN_WINDOW)) return true;
  // How large a duration's window is shows only as it fills.
  uint64_t window_size = options.keep_ns ? chunks.closed_size : options.window_size;
  return epoch_size > SMALLEST_EPOCH && epoch_size > window_size / EPOCHS_IN_WINDOW;
}

static bool change_chunk(size_t size) {
  window_tend(size);
  Chunk *full = chunk, *next = chunk_create(CHUNK_KIND_DEFINITIONS, size, chunk_next_size(full));
  if (!next) return false;
  chunk = next;
  if (!full) return true;
  epoch_size += (uint64_t)(full->cursor - full->header->payload);
  bool ends_epoch = full->ends_epoch = is_epoch_over();
  chunk_close(full);
  if (!ends_epoch) return true;
  epoch_size = 0;
  definitions_epoch++;
  file_note_epoch();
  if (begin_epoch) begin_epoch();
  return true;
}

static bool make_room(size_t size) {
  while (!file_has_stopped() && (!chunk || chunk_room(chunk) < size)) {
    if (!change_chunk(size)) return false;
  }
  return !file_has_stopped();
}

uint8_t *definition_begin(DefinitionsField kind, size_t size) {
  recorder_lock();
  if (make_room(WIRE_MAX_FIELD + size)) return open_body = wire_open(chunk->cursor, kind);
  recorder_unlock();
  return NULL;
}

void definition_commit(uint8_t *end) {
  chunk_commit(chunk, wire_close(open_body, end));
  recorder_unlock();
}

void define_property(const char *key, const char *value) {
  uint8_t *at = definition_begin(DEFINITIONS_FIELD_PROPERTY, 2 * WIRE_MAX_FIELD + strlen(key) + strlen(value));
  if (at) definition_commit(wire_string(wire_string(at, PROPERTY_FIELD_KEY, key), PROPERTY_FIELD_VALUE, value));
}

void define_loss(const char *reason) {
  uint8_t *at = definition_begin(DEFINITIONS_FIELD_LOSS, WIRE_MAX_FIELD + strlen(reason));
  if (at) definition_commit(wire_string(at, LOSS_FIELD_REASON, reason));
}

static void forget_chunk(void) {
  chunk = NULL;
  epoch_size = 0;
}
RESET_AFTER_FORK(forget_chunk);
