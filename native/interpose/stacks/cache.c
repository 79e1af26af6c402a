#include "stacks/cache.h"

#include <string.h>
#include <sys/mman.h>

#include "base/hash.h"

static CacheSlot *choose_slot(Cache cache, uint64_t key) {
  CacheSlot *home = cache_home(cache, key);
  for (int i = 0; i < CACHE_NEIGHBOURHOOD; i++) {
    uint64_t found = GUARDED_LOAD(home[i].key);
    if (found == key || !found) return &home[i];
  }
  // The victim varies from one eviction to the next, so that two keys in use do not displace each other for ever.
  static _Atomic uint32_t evictions;
  return &home[hash_pair(key, evictions++) % CACHE_NEIGHBOURHOOD];
}

void cache_store(Cache cache, uint64_t key, uint32_t epoch, CacheValue value) {
  CacheSlot *slot = choose_slot(cache, key);
  if (!version_begin_write(&slot->version)) return;
  GUARDED_STORE(slot->key, key);
  GUARDED_STORE(slot->epoch, epoch);
  GUARDED_STORE(slot->words[0], value.words[0]);
  GUARDED_STORE(slot->words[1], value.words[1]);
  version_end_write(&slot->version);
}

void cache_clear(Cache cache) {
  table_clear(cache.slots, (((size_t)1 << cache.bits) + CACHE_NEIGHBOURHOOD) * sizeof(CacheSlot));
}

void table_clear(void *table, size_t size) {
  size_t dropped = size - size % ARCH_PAGE_SIZE;
  if (madvise(table, dropped, MADV_DONTNEED) != 0) dropped = 0;
  memset((char *)table + dropped, 0, size - dropped);
}
