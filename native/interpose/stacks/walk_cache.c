#include "stacks/walk_cache.h"

#include "base/hash.h"
#include "stacks/bounds.h"
#include "stacks/cache.h"

// Stacks of one depth share a set. Threads share the table too, which their different addresses keep apart.
enum { SETS = 256, WAYS = 8 };
enum { CACHE_LINE_WORDS = 8 };

typedef struct {
  Version version;
  _Atomic uint32_t epoch;
  const void *_Atomic base;
  _Atomic uint16_t count;
  _Atomic uint16_t successor;  // the way of the stack that last came after this one; only a guess, so not guarded
  _Atomic uint32_t id;
  const Interpreter *_Atomic interpreter;
} CachedWalk;

typedef _Atomic uint64_t Words[MAX_READ_SET];

static struct {
  CachedWalk walks[SETS * WAYS];
  Words words[SETS * WAYS];
} table PAGE_ALIGNED;

static size_t first_way(const void *base) { return hash_pair((uintptr_t)base, 0) % SETS * WAYS; }

static bool words_in_place(Words words, uint32_t count, uintptr_t base, uintptr_t top) {
  const uint64_t value_mask = ((uint64_t)1 << ARCH_ADDRESS_BITS) - 1;
  for (uint32_t i = 0; i < count; i++) {
    uint64_t word = GUARDED_LOAD(words[i]);
    uintptr_t address = base + (word >> ARCH_ADDRESS_BITS) * sizeof(uintptr_t);
    if (address >= top || stack_word(address) != (word & value_mask)) return false;
  }
  return true;
}

static inline bool way_holds(size_t way, const void *base, uintptr_t top, uint32_t epoch, NativeStack *stack) {
  CachedWalk *walk = &table.walks[way];
  uint32_t version = GUARDED_LOAD(walk->version);
  if (GUARDED_LOAD(walk->base) != base || GUARDED_LOAD(walk->epoch) != epoch) return false;
  if (!words_in_place(table.words[way], GUARDED_LOAD(walk->count), (uintptr_t)base, top)) return false;
  *stack = (NativeStack){GUARDED_LOAD(walk->id), GUARDED_LOAD(walk->interpreter)};
  return version_held(&walk->version, version);
}

static THREAD_LOCAL uint16_t last_way;

// Loops come to their stacks in the same order, so the next one can be fetched from memory while the program runs on.
static inline void expect_successor_of(size_t way) {
  last_way = (uint16_t)way;
  size_t next = GUARDED_LOAD(table.walks[way].successor);
  if (next == way) return;
  __builtin_prefetch(&table.walks[next]);
  for (size_t i = 0, count = GUARDED_LOAD(table.walks[way].count); i < count; i += CACHE_LINE_WORDS)
    __builtin_prefetch(&table.words[next][i]);
}

bool walk_cache_find(const void *base, uintptr_t top, uint32_t epoch, NativeStack *stack) {
  CachedWalk *last = &table.walks[last_way];
  size_t way = GUARDED_LOAD(last->successor);
  if (!way_holds(way, base, top, epoch, stack)) {
    size_t first = first_way(base);
    for (way = first; !way_holds(way, base, top, epoch, stack);) {
      if (++way == first + WAYS) return false;
    }
    GUARDED_STORE(last->successor, (uint16_t)way);
  }
  expect_successor_of(way);
  return true;
}

// A full set takes in only some newcomers. More stacks in rotation than it has ways would otherwise each be written
// and then displaced before their next turn.
static bool choose_way(const void *base, uint32_t epoch, size_t *way) {
  size_t first = first_way(base);
  for (*way = first; *way < first + WAYS; ++*way) {
    CachedWalk *walk = &table.walks[*way];
    if (!GUARDED_LOAD(walk->base) || GUARDED_LOAD(walk->epoch) != epoch) return true;
  }
  static THREAD_LOCAL uint32_t newcomers;
  size_t lot = hash_pair((uintptr_t)base, newcomers++) % (8 * WAYS);
  *way = first + lot;
  return lot < WAYS;
}

void walk_cache_store(const ReadSet *reads, uint32_t epoch, NativeStack stack) {
  size_t way;
  if (!reads->usable || !choose_way(reads->base, epoch, &way)) return;
  CachedWalk *walk = &table.walks[way];
  if (!version_begin_write(&walk->version)) return;
  GUARDED_STORE(walk->epoch, epoch);
  GUARDED_STORE(walk->base, reads->base);
  GUARDED_STORE(walk->count, (uint16_t)reads->count);
  GUARDED_STORE(walk->id, stack.id);
  GUARDED_STORE(walk->interpreter, stack.interpreter);
  for (uint32_t i = 0; i < reads->count; i++) GUARDED_STORE(table.words[way][i], reads->words[i]);
  version_end_write(&walk->version);
}

void walk_cache_reset(void) { table_clear(&table, sizeof table); }
