// An NVTX tool that prints each call it gets, and returns numbers of its own. It leaves nvtxRangePushW alone.
#include <stdint.h>
#include <stdio.h>

typedef uintptr_t Function(uintptr_t first, uintptr_t second);

typedef struct {
  size_t size;
  int (*get_table)(int table, Function ****slots, unsigned *count);
} Callbacks;

static uintptr_t calls = 100;

// `shown` says which argument is a handle or an id that the tool gave out.
// clang-format off
#define FUNCTIONS(X) \
  X(1, 2, 0) X(1, 4, 0) X(1, 5, 0) X(1, 6, 0) X(1, 7, first) X(1, 8, 0) X(1, 9, 0) X(1, 11, 0) \
  X(5, 2, first) X(5, 3, second) X(5, 4, first) X(5, 5, first) X(5, 10, first) X(5, 11, first) X(5, 12, 0) X(5, 13, 0)
// clang-format on

#define DEFINE(table, slot, shown)                                                \
  static uintptr_t function_##table##_##slot(uintptr_t first, uintptr_t second) { \
    printf("tool %d.%d %lu\n", table, slot, (uintptr_t)shown);                    \
    return ++calls;                                                               \
  }
FUNCTIONS(DEFINE)

int InitializeInjectionNvtx2(const Callbacks *(*get_export)(uint32_t id)) {
  Function ***slots;
  unsigned count;
#define INSTALL(table, slot, shown) \
  if (get_export(1)->get_table(table, &slots, &count)) *slots[slot] = function_##table##_##slot;
  FUNCTIONS(INSTALL)
  return 1;
}

#ifdef EXTENDED
static uintptr_t pop_payload(uintptr_t domain, const void *data, size_t count) {
  return (uintptr_t)printf("tool pops with %zu payloads\n", count);
}

// The extension's third word leads to its segments, and a segment's third word to its slots.
int InitializeInjectionNvtxExtension(void ****extension) {
  extension[2][2][4] = pop_payload;
  return 1;
}
#endif
