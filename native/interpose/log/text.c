#include "log/text.h"

#include <stdatomic.h>
#include <stdbool.h>

#include "base/fork.h"
#include "base/hash.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/wire.h"
#include "log/definitions.h"
#include "trace_format.h"

// A program can make new texts for ever, such as an NVTX range for each request. Past this much memory they are still
// defined, but not remembered.
enum { BUCKETS = 1 << 15, MEMORY_BUDGET = 8 << 20 };

typedef struct Text {
  struct Text *next;
  uint64_t hash;
  uint32_t id;
  _Atomic uint32_t epoch;  // in which it was last defined
  uint32_t size;
  char bytes[];
} Text;

static Text *_Atomic buckets[BUCKETS];
static uint32_t last_id;
static size_t memory_used;

static Text *find(uint64_t hash, const char *bytes, size_t size) {
  for (Text *text = buckets[hash % BUCKETS]; text; text = text->next) {
    if (text->hash == hash && text->size == size && memcmp(text->bytes, bytes, size) == 0) return text;
  }
  return NULL;
}

static void remember(uint32_t id, uint64_t hash, const char *bytes, size_t size) {
  Text *text = memory_used < MEMORY_BUDGET ? memory_allocate(sizeof *text + size) : NULL;
  if (!text) return;
  memory_used += sizeof *text + size;
  *text = (Text){buckets[hash % BUCKETS], hash, id, definition_epoch(), (uint32_t)size};
  memcpy(text->bytes, bytes, size);
  buckets[hash % BUCKETS] = text;
}

static inline bool is_defined(const Text *text) { return text && text->epoch == definition_epoch(); }

static uint32_t define(uint64_t hash, const char *bytes, size_t size) {
  Text *known = find(hash, bytes, size);
  if (is_defined(known)) return known->id;
  uint8_t *at = definition_begin(DEFINITIONS_FIELD_TEXT, 2 * WIRE_MAX_FIELD + size);
  if (!at) return 0;
  uint32_t id = known ? known->id : (last_id = definition_next_id(DEFINITIONS_FIELD_TEXT, last_id));
  definition_commit(wire_bytes(wire_uint(at, TEXT_FIELD_ID, id), TEXT_FIELD_VALUE, bytes, size));
  if (known) {
    known->epoch = definition_epoch();
  } else {
    remember(id, hash, bytes, size);
  }
  return id;
}

uint32_t text_intern(const char *bytes, size_t size) {
  if (size > MAX_TEXT_SIZE) size = MAX_TEXT_SIZE;
  uint64_t hash = hash_bytes(0, bytes, size);
  const Text *known = find(hash, bytes, size);
  if (is_defined(known)) return known->id;
  recorder_lock();
  uint32_t id = define(hash, bytes, size);
  recorder_unlock();
  return id;
}

uint32_t text_intern_string(const char *text) { return text ? text_intern(text, strnlen(text, MAX_TEXT_SIZE)) : 0; }

static void forget_texts(void) {
  if (last_id) memset(buckets, 0, sizeof buckets);
  last_id = 0;
  memory_used = 0;
}
RESET_AFTER_FORK(forget_texts);
