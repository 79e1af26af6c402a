// A table of fixed size that all threads share. Nobody waits: a reader that meets a writer misses, and so does a second
// writer. When a key's neighbourhood is full, an older entry makes way.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "frames.h"

// Odd while a writer is at work. What it guards is stored with release and loaded with acquire order.
typedef _Atomic uint32_t Version;

#define GUARDED_LOAD(field) atomic_load_explicit(&(field), memory_order_acquire)
#define GUARDED_STORE(field, value) atomic_store_explicit(&(field), value, memory_order_release)

static inline bool version_held(const Version *version, uint32_t before) {
  return before % 2 == 0 && atomic_load_explicit(version, memory_order_relaxed) == before;
}

static inline bool version_begin_write(Version *version) { return atomic_fetch_or(version, 1) % 2 == 0; }
static inline void version_end_write(Version *version) { atomic_fetch_add(version, 1); }

typedef struct {
  uint64_t words[2];
} CacheValue;

typedef struct {
  Version version;
  _Atomic uint32_t epoch;
  _Atomic uint64_t key;
  _Atomic uint64_t words[2];
} CacheSlot;

typedef struct {
  CacheSlot *slots;
  unsigned bits;
} Cache;

enum { CACHE_NEIGHBOURHOOD = 8 };

#define PAGE_ALIGNED __attribute__((aligned(ARCH_PAGE_SIZE)))
#define DEFINE_CACHE(name, bits)                                                   \
  static CacheSlot name##_slots[(1 << (bits)) + CACHE_NEIGHBOURHOOD] PAGE_ALIGNED; \
  static const Cache name = {name##_slots, bits}

static inline CacheSlot *cache_home(Cache cache, uint64_t key) {
  return &cache.slots[key * 0x9e3779b97f4a7c15 >> (64 - cache.bits)];
}

// Finds what was stored under `key`, which is not 0, in the same epoch.
static inline bool cache_find(Cache cache, uint64_t key, uint32_t epoch, CacheValue *value) {
  CacheSlot *slot = cache_home(cache, key);
  for (int i = 0; i < CACHE_NEIGHBOURHOOD; i++, slot++) {
    uint32_t version = GUARDED_LOAD(slot->version);
    uint64_t found = GUARDED_LOAD(slot->key);
    if (found == key) {
      value->words[0] = GUARDED_LOAD(slot->words[0]);
      value->words[1] = GUARDED_LOAD(slot->words[1]);
      return GUARDED_LOAD(slot->epoch) == epoch && version_held(&slot->version, version);
    }
    if (!found) break;
  }
  return false;
}

void cache_store(Cache cache, uint64_t key, uint32_t epoch, CacheValue value);

// For the child of a fork, where no other thread runs.
void cache_clear(Cache cache);

// Zeroes a PAGE_ALIGNED table without touching its pages.
void table_clear(void *table, size_t size);
