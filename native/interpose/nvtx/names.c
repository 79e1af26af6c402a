#include "nvtx/names.h"

#include "base/hash.h"
#include "base/lock.h"
#include "base/memory.h"
#include "stacks/cache.h"

enum { MEMORY_BUDGET = 4 << 20, ALLOCATION_OVERHEAD = 16 };

// Both lead to Names. They are written under the recorder lock, so that no store is lost to another.
DEFINE_CACHE(by_text, 15);
DEFINE_CACHE(by_handle, 17);

static uint32_t last_serial;
static size_t memory_used;

static const Name *find(Cache cache, uint64_t key) {
  CacheValue value;
  return key && cache_find(cache, key, 0, &value) ? (const Name *)value.words[0] : NULL;
}

static const Name *create(uint64_t hash, const char *text, size_t size) {
  Name *name = memory_used < MEMORY_BUDGET ? memory_allocate(sizeof *name + size) : NULL;
  if (!name) return NULL;
  memory_used += size + ALLOCATION_OVERHEAD;
  name->serial = ++last_serial;
  memcpy(name->text, text, size);
  cache_store(by_text, hash, 0, (CacheValue){{(uintptr_t)name}});
  return name;
}

const Name *name_intern(const char *text) {
  size_t size = strlen(text) + 1;
  uint64_t hash = hash_bytes(0, text, size) | 1;
  const Name *name = find(by_text, hash);
  if (name) return name;
  recorder_lock();
  name = find(by_text, hash);
  if (!name) name = create(hash, text, size);
  recorder_unlock();
  return name;
}

void name_bind(uintptr_t handle, const Name *name) {
  if (!handle || name_of(handle) == name) return;
  recorder_lock();
  cache_store(by_handle, handle, 0, (CacheValue){{(uintptr_t)name}});
  recorder_unlock();
}

const Name *name_of(uintptr_t handle) { return find(by_handle, handle); }
