#include "domains/driver/uploads.h"

#include "base/hash.h"
#include "base/readable.h"
#include "calls/ask.h"
#include "domains/driver/memory.h"

enum { SLOTS = 1024, SAMPLES = 4, SAMPLE_SIZE = 64, HASH_BITS = 24 };

// Each holds some bits of a range's hash, above its sample's. A range that has lost its slot is new again.
static _Atomic uint64_t uploads[SLOTS];

// Reading another device's registers can have effects, and the driver does not say which addresses those are.
static atomic_bool has_io_memory;

void note_registered_memory(HOOK, uint64_t address, uint64_t size, uint64_t flags) {
  enum { IO_MEMORY = 4 };
  if (flags & IO_MEMORY) has_io_memory = true;
  note_memory(call, address, size);
}

// A read of managed memory would move its pages.
static bool is_pinned(Thread *thread, uint64_t address) {
  enum { MEMORY_TYPE = 2, IS_MANAGED = 8, HOST = 1 };
  uint64_t type = 0, managed = 0;
  int attributes[] = {MEMORY_TYPE, IS_MANAGED};
  void *answers[] = {&type, &managed};
  int result =
      ASK(thread, cuPointerGetAttributes, COUNT_OF(attributes), word_of(attributes), word_of(answers), address);
  return result == RESULT_SUCCESS && type == HOST && !managed;
}

// The samples are spread evenly from the first byte to the last. Registered memory may have been unmapped.
static bool hash_samples(uint64_t address, uint64_t size, uint64_t *hash) {
  uint64_t each = size < SAMPLE_SIZE ? size : SAMPLE_SIZE;
  Span known = own_stack;
  for (uint64_t sample = 0; sample < SAMPLES; sample++) {
    uint64_t at = address + (size - each) * sample / (SAMPLES - 1);
    if (!is_readable_near(&known, at, each)) return false;
    *hash = hash_bytes(*hash, pointer_to(at), each);
  }
  return true;
}

void compare_upload(HOOK, uint64_t source, uint64_t size, uint64_t *changed) {
  if (call->result != RESULT_SUCCESS || !size || !is_near_cuda_memory(source) || has_io_memory) return;
  if (!is_pinned(call->thread, source)) return;
  uint64_t range = hash_pair(source, size), contents = 0;
  bool is_known = hash_samples(source, size, &contents);
  uint64_t now = is_known ? range >> HASH_BITS << HASH_BITS | contents >> (64 - HASH_BITS) : 0;
  uint64_t before = atomic_exchange_explicit(&uploads[range % SLOTS], now, memory_order_relaxed);
  *changed = is_known && before != now && before >> HASH_BITS == now >> HASH_BITS;
}
