#include "stacks/intern.h"

#include "base/compiler.h"
#include "base/lock.h"
#include "base/wire.h"
#include "stacks/cache.h"

enum { ID_FIELD = SITE_FIELD_ID };
_Static_assert(ID_FIELD == +MODULE_FIELD_ID && ID_FIELD == +NATIVE_STACK_FIELD_ID &&
                   ID_FIELD == +PYTHON_CODE_FIELD_ID && ID_FIELD == +PYTHON_STACK_FIELD_ID,
               "every interned message has its id in the same field");

THREAD_LOCAL uint32_t capture_epoch;

DEFINE_CACHE(ids, 18);
static uint32_t last_ids[DEFINITIONS_FIELD_SITE + 1];

static uint64_t key_of(DefinitionsField kind, uint64_t hash) { return hash << 4 | kind; }

// The id in the low half, and the epoch in which it was last defined in the high one; 0 if it is not known.
static inline uint64_t recall(DefinitionsField kind, uint64_t hash) {
  CacheValue value;
  return cache_find(ids, key_of(kind, hash), 0, &value) && value.words[1] == hash ? value.words[0] : 0;
}

uint32_t intern_find(DefinitionsField kind, uint64_t hash) {
  uint64_t known = recall(kind, hash);
  return known >> 32 == capture_epoch ? (uint32_t)known : 0;
}

void intern_alias(DefinitionsField kind, uint64_t hash, uint32_t id) {
  cache_store(ids, key_of(kind, hash), 0, (CacheValue){{(uint64_t)capture_epoch << 32 | id, hash}});
}

static uint32_t define(DefinitionsField kind, uint64_t hash, size_t size, WriteFields *write, const void *subject) {
  uint8_t *at = definition_begin(kind, WIRE_MAX_FIELD + size);
  if (!at) return 0;
  uint32_t id = (uint32_t)recall(kind, hash);
  if (!id) id = last_ids[kind] = definition_next_id(kind, last_ids[kind]);
  definition_commit(write(wire_uint(at, ID_FIELD, id), subject));
  intern_alias(kind, hash, id);
  return id;
}

uint32_t intern_define(DefinitionsField kind, uint64_t hash, size_t size, WriteFields *write, const void *subject) {
  PRESERVE_ERRNO;
  recorder_lock();
  uint32_t id = intern_find(kind, hash);
  if (!id) id = define(kind, hash, size, write, subject);
  recorder_unlock();
  return id;
}

void intern_reset(void) {
  cache_clear(ids);
  memset(last_ids, 0, sizeof last_ids);
}
