#include "stacks/intern.h"

#include "base/compiler.h"
#include "base/lock.h"
#include "base/wire.h"
#include "stacks/cache.h"

enum { ID_FIELD = 1 };

DEFINE_CACHE(ids, 18);
static uint32_t last_ids[DEFINE_SITE + 1];

static uint64_t key_of(DefinitionKind kind, uint64_t hash) { return hash << 4 | kind; }

uint32_t intern_find(DefinitionKind kind, uint64_t hash) {
  CacheValue value;
  return cache_find(ids, key_of(kind, hash), 0, &value) && value.words[1] == hash ? (uint32_t)value.words[0] : 0;
}

void intern_alias(DefinitionKind kind, uint64_t hash, uint32_t id) {
  cache_store(ids, key_of(kind, hash), 0, (CacheValue){{id, hash}});
}

static uint32_t define(DefinitionKind kind, uint64_t hash, size_t size, WriteFields *write, const void *subject) {
  uint8_t *at = definition_begin(kind, WIRE_MAX_FIELD + size);
  if (!at) return 0;
  uint32_t id = ++last_ids[kind];
  definition_commit(write(wire_uint(at, ID_FIELD, id), subject));
  intern_alias(kind, hash, id);
  return id;
}

uint32_t intern_define(DefinitionKind kind, uint64_t hash, size_t size, WriteFields *write, const void *subject) {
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
