#include "log/definitions.h"

#include "base/fork.h"
#include "base/lock.h"
#include "base/wire.h"
#include "log/chunk.h"
#include "log/file.h"
#include "trace_format.h"

static Chunk *chunk;
static uint8_t *open_body;

static bool make_room(size_t size) {
  if (file_has_stopped()) return false;
  if (chunk && chunk_room(chunk) >= size) return true;
  Chunk *next = chunk_create(CHUNK_KIND_DEFINITIONS, size, chunk_next_size(chunk));
  if (!next) return false;
  if (chunk) chunk_destroy(chunk);
  chunk = next;
  return true;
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

static void forget_chunk(void) { chunk = NULL; }
RESET_AFTER_FORK(forget_chunk);
