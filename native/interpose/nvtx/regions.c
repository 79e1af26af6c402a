#include "nvtx/regions.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#include "base/fork.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/readable.h"

enum { VIRTUAL_ADDRESS = 1, BY_POINTER = 1, BY_HANDLE = 2, FIRST_CAPACITY = 128 };

// The structures of nvToolsExtMem.h.
typedef struct {
  uint16_t compatibility, size;
  uint32_t type;
} Header;

typedef struct {
  size_t count, stride;
  uintptr_t first;
} Elements;

typedef struct {
  Header header;
  Elements elements;
} Batch;

typedef struct {
  Header header;
  uintptr_t heap;
  Elements elements;
  uintptr_t *handles;
} Registration;

typedef struct {
  uint64_t size, address;
} Range;

// A region is filed under its address, and also under its handle where a profiler made one that differs.
typedef struct {
  uintptr_t key;
  Range range;
  uintptr_t heap, handle;
} Region;

void (*region_listener)(RegionChange change, uint64_t address, uint64_t size);

// Open addressing, at most half full.
static Region *table;
static size_t capacity, count;
static atomic_flag is_busy;

static void forget_regions(void) {
  table = NULL;
  capacity = count = 0;
  atomic_flag_clear(&is_busy);
}
RESET_AFTER_FORK(forget_regions);

// The recorder lock would cost each block two system calls.
static void lock(void) {
  while (atomic_flag_test_and_set_explicit(&is_busy, memory_order_acquire)) sched_yield();
}

static void unlock(void) { atomic_flag_clear_explicit(&is_busy, memory_order_release); }

static size_t home_of(uintptr_t key) { return hash_pair(key, 0) & (capacity - 1); }

static Region *slot_of(uintptr_t key) {
  size_t at = home_of(key);
  while (table[at].key && table[at].key != key) at = (at + 1) & (capacity - 1);
  return &table[at];
}

static bool make_room(void) {
  if (2 * (count + 2) <= capacity) return true;
  size_t old_capacity = capacity, new_capacity = capacity ? 2 * capacity : FIRST_CAPACITY;
  Region *old = table, *larger = memory_map(new_capacity * sizeof *larger);
  if (!larger) return false;
  table = larger;
  capacity = new_capacity;
  for (size_t i = 0; i < old_capacity; i++) {
    if (old[i].key) *slot_of(old[i].key) = old[i];
  }
  if (old) memory_unmap(old, old_capacity * sizeof *old);
  return true;
}

static void put(uintptr_t key, Region region) {
  Region *slot = slot_of(region.key = key);
  count += !slot->key;
  *slot = region;
}

static void erase(uintptr_t key) {
  size_t hole = (size_t)(slot_of(key) - table), mask = capacity - 1;
  if (!table[hole].key) return;
  for (size_t at = (hole + 1) & mask; table[at].key; at = (at + 1) & mask) {
    if (((at - home_of(table[at].key)) & mask) < ((at - hole) & mask)) continue;
    table[hole] = table[at];
    hole = at;
  }
  table[hole].key = 0;
  count--;
}

// Needs the lock. The key is 0 if there was none.
static Region take(uintptr_t key) {
  Region found = table && key ? *slot_of(key) : (Region){0};
  if (!found.key) return found;
  erase(found.range.address);
  erase(found.handle);
  return found;
}

// Needs the lock.
static bool keep(Region region) {
  if (!make_room()) return false;
  put(region.range.address, region);
  put(region.handle, region);
  return true;
}

static void tell(RegionChange change, Range range) {
  if (region_listener) region_listener(change, range.address, range.size);
}

// Without a tool NVTX reads none of its arguments, so any of them may be wild.
static bool is_whole(uintptr_t subject, size_t size) {
  return is_readable(subject, size) && ((const Header *)subject)->size >= size;
}

static bool read_element(Span *known, Elements elements, size_t index, void *element, size_t size) {
  uintptr_t at = elements.first + index * elements.stride;
  if (index >= elements.count || elements.stride < size || !is_readable_near(known, at, size)) return false;
  memcpy(element, (const void *)at, size);
  return true;
}

uintptr_t heap_register(UNUSED uintptr_t subject, bool is_served, uintptr_t result) {
  static _Atomic uintptr_t last_heap;
  return is_served ? result : ++last_heap;
}

// The listener is told outside the lock, since it takes others. An erasure can move a region into the slot just freed.
uintptr_t heap_reset(uintptr_t heap, UNUSED bool is_served, uintptr_t result) {
  lock();
  for (size_t at = 0, seen = capacity; at < capacity;) {
    if (!table[at].key || table[at].heap != heap) {
      at++;
      continue;
    }
    Range range = take(table[at].key).range;
    unlock();
    tell(REGION_ENDS, range);
    lock();
    if (seen != capacity) at = 0;
    seen = capacity;
    while (at > 0 && table[at - 1].key) at--;
  }
  unlock();
  return result;
}

uintptr_t regions_register(uintptr_t subject, bool is_served, uintptr_t result) {
  const Registration *batch = (const Registration *)subject;
  if (!is_whole(subject, sizeof *batch) || batch->header.type != VIRTUAL_ADDRESS) return result;
  Span known = own_stack, known_handles = own_stack;
  Range range;
  for (size_t i = 0; read_element(&known, batch->elements, i, &range, sizeof range); i++) {
    uintptr_t handle = range.address;
    if (batch->handles && is_readable_near(&known_handles, (uintptr_t)&batch->handles[i], sizeof handle)) {
      if (!is_served) batch->handles[i] = handle;
      if (batch->handles[i]) handle = batch->handles[i];
    }
    if (!range.address || !range.size) continue;
    lock();
    take(range.address);
    bool is_kept = keep((Region){.range = range, .heap = batch->heap, .handle = handle});
    unlock();
    if (is_kept) tell(REGION_BEGINS, range);
  }
  return result;
}

uintptr_t regions_resize(uintptr_t subject, UNUSED bool is_served, uintptr_t result) {
  const Batch *batch = (const Batch *)subject;
  if (!is_whole(subject, sizeof *batch) || batch->header.type != VIRTUAL_ADDRESS) return result;
  Span known = own_stack;
  Range range;
  for (size_t i = 0; read_element(&known, batch->elements, i, &range, sizeof range); i++) {
    lock();
    Region old = take(range.address);
    bool is_kept = old.key && range.size && keep((Region){.range = range, .heap = old.heap, .handle = old.handle});
    unlock();
    if (old.key) tell(is_kept ? REGION_IS_RESIZED : REGION_ENDS, is_kept ? range : old.range);
  }
  return result;
}

uintptr_t regions_unregister(uintptr_t subject, UNUSED bool is_served, uintptr_t result) {
  const Batch *batch = (const Batch *)subject;
  if (!is_whole(subject, sizeof *batch) || (batch->header.type != BY_POINTER && batch->header.type != BY_HANDLE))
    return result;
  Span known = own_stack;
  uintptr_t key;
  for (size_t i = 0; read_element(&known, batch->elements, i, &key, sizeof key); i++) {
    lock();
    Region region = take(key);
    unlock();
    if (region.key) tell(REGION_ENDS, region.range);
  }
  return result;
}
