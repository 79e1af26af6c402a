#include "domains/driver/callbacks.h"

#include <stdatomic.h>
#include <string.h>

#include "base/hash.h"
#include "base/pointers.h"
#include "base/readable.h"
#include "stacks/levels.h"
#include "table/domain.h"

enum { RELAY_COUNT = 256 };
enum { HOST_NODE_SIZE = 16, GENERIC_NODE_SIZE = 256, GENERIC_NODE_UNION_OFFSET = 16 };

// A stream callback's three arguments. A host function takes only the first, and ignores the other two registers.
typedef void (*Callback)(uint64_t, uint64_t, uint64_t);

static _Atomic uint64_t bound_functions[RELAY_COUNT];

__attribute__((noinline)) static void run_callback(uint64_t first, uint64_t second, uint64_t third, size_t relay) {
  uint64_t function = atomic_load_explicit(&bound_functions[relay], memory_order_acquire);
  Thread *thread = thread_current();
  if (thread) {
    level_log_mark(thread, MARK_KIND_CALLBACK_ENTER, function, NULL);
    thread->calls.callback_depth++;
  }
  ((Callback)function)(first, second, third);
  if (thread) {
    thread->calls.callback_depth--;
    level_log_mark(thread, MARK_KIND_CALLBACK_LEAVE, function, NULL);
  }
}

// clang-format off
#define SIXTEEN(EACH, high) \
  EACH(high##0) EACH(high##1) EACH(high##2) EACH(high##3) EACH(high##4) EACH(high##5) EACH(high##6) EACH(high##7) \
  EACH(high##8) EACH(high##9) EACH(high##a) EACH(high##b) EACH(high##c) EACH(high##d) EACH(high##e) EACH(high##f)
#define EVERY_RELAY(EACH) \
  SIXTEEN(EACH, 0x0) SIXTEEN(EACH, 0x1) SIXTEEN(EACH, 0x2) SIXTEEN(EACH, 0x3) \
  SIXTEEN(EACH, 0x4) SIXTEEN(EACH, 0x5) SIXTEEN(EACH, 0x6) SIXTEEN(EACH, 0x7) \
  SIXTEEN(EACH, 0x8) SIXTEEN(EACH, 0x9) SIXTEEN(EACH, 0xa) SIXTEEN(EACH, 0xb) \
  SIXTEEN(EACH, 0xc) SIXTEEN(EACH, 0xd) SIXTEEN(EACH, 0xe) SIXTEEN(EACH, 0xf)
#define DEFINE_RELAY(index) \
  static void relay_##index(uint64_t a, uint64_t b, uint64_t c) { run_callback(a, b, c, index); }
#define NAME_RELAY(index) relay_##index,

EVERY_RELAY(DEFINE_RELAY)
static const Callback relays[RELAY_COUNT] = {EVERY_RELAY(NAME_RELAY)};
// clang-format on

// Once every relay is taken, further functions run unobserved.
static uint64_t relay_for(uint64_t function) {
  if (!function) return 0;
  uint64_t home = hash_pair(0, function);
  for (size_t probe = 0; probe < RELAY_COUNT; probe++) {
    size_t relay = (home + probe) % RELAY_COUNT;
    uint64_t bound = atomic_load(&bound_functions[relay]);
    if (bound == 0 && atomic_compare_exchange_strong(&bound_functions[relay], &bound, function)) bound = function;
    if (bound == function) return (uintptr_t)relays[relay];
  }
  return function;
}

void watch_callback(HOOK, uint64_t *function) { *function = relay_for(*function); }

// The program's structure may be read-only or shared, so the driver gets a copy.
static void watch_node(Call *call, uint64_t *params, size_t size, size_t offset, uint64_t function) {
  if (!function || !is_readable(*params, size)) return;
  memcpy(call->replacement, pointer_to(*params), size);
  call->replacement[offset / sizeof(uint64_t)] = relay_for(function);
  *params = word_of(call->replacement);
}

void watch_host_node(HOOK, uint64_t *params, uint64_t function) {
  watch_node(call, params, HOST_NODE_SIZE, 0, function);
}

void watch_generic_node(HOOK, uint64_t *params, uint64_t function) {
  _Static_assert(sizeof call->replacement >= GENERIC_NODE_SIZE, "a copy of the node must fit");
  watch_node(call, params, GENERIC_NODE_SIZE, GENERIC_NODE_UNION_OFFSET, function);
}

void restore_host_node(HOOK, uint64_t params) {
  if (call->result != RESULT_SUCCESS || !is_readable(params, sizeof(uint64_t))) return;
  uint64_t *function = pointer_to(params);
  for (size_t relay = 0; relay < RELAY_COUNT; relay++) {
    if (*function == (uintptr_t)relays[relay]) {
      *function = atomic_load(&bound_functions[relay]);
      return;
    }
  }
}

void restore_generic_node(HOOK, uint64_t params, uint64_t function) {
  if (function) restore_host_node(call, params + GENERIC_NODE_UNION_OFFSET);
}
