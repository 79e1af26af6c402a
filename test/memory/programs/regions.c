// Describes blocks at random through NVTX's memory extension, and prints the call that each change should be logged as.
// It finds its tool as nvToolsExtMem.h does. With TOOL it is a profiler instead, whose handles are numbers of its own.
#include <dlfcn.h>
#include <stdint.h>

#include "check.h"

typedef uintptr_t Function(uintptr_t domain, const void *subject);
enum { HEAP_REGISTER, HEAP_UNREGISTER, HEAP_RESET, REGISTER, RESIZE, UNREGISTER, SLOTS };
enum { BY_POINTER = 1, BY_HANDLE };

typedef struct {
  uint16_t version, size, id, compatibility;
  size_t segment_count;
  struct Segment {
    size_t id, slot_count;
    Function **slots;
  } * segments;
} Extension;

typedef struct {
  size_t size;
  uintptr_t address;
} Range;

typedef struct {
  uint16_t compatibility, size;
  uint32_t type;
  uintptr_t heap;
  size_t count, stride;
  const Range *ranges;
  uintptr_t *handles;
} Registration;

typedef struct {
  uint16_t compatibility, size;
  uint32_t type;
  size_t count, stride;
  const void *elements;
} Batch;

#ifdef TOOL
static uintptr_t last = 5000;

static uintptr_t make_heap(uintptr_t domain, const void *description) { return ++last; }

static uintptr_t make_handles(uintptr_t domain, const void *subject) {
  const Registration *batch = subject;
  for (size_t i = 0; i < batch->count; i++) batch->handles[i] = ++last;
  return 0;
}

int InitializeInjectionNvtx2(void *get_export) { return 1; }

int InitializeInjectionNvtxExtension(Extension *extension) {
  extension->segments->slots[HEAP_REGISTER] = make_heap;
  extension->segments->slots[REGISTER] = make_handles;
  return 1;
}
#else
enum { BLOCKS = 600, HEAPS = 2, SPACING = 1024 };

static Function *nvtx[SLOTS];
static uintptr_t heaps[HEAPS], handles[BLOCKS];
static Range blocks[BLOCKS];

static void expect(const char *call, Range block) { printf("%s %lu %zu\n", call, block.address, block.size); }

static void end(int at) {
  if (blocks[at].size) expect("blockUnregister", blocks[at]);
  blocks[at].size = 0;
}

static void change(int at, int choice) {
  Range *block = &blocks[at];
  if (!block->size) {
    block->size = 512;
    nvtx[REGISTER](
        0, &(Registration){0, sizeof(Registration), 1, heaps[at % HEAPS], 1, sizeof *block, block, &handles[at]});
    if (getenv("EXPECT_TOOL")) CHECK(handles[at] > 5000 && handles[at] < 1 << 20);
    expect("blockRegister", *block);
  } else if (choice < 100) {
    block->size += 8;
    nvtx[RESIZE](0, &(Batch){0, sizeof(Batch), 1, 1, sizeof *block, block});
    expect("blockResize", *block);
  } else if (choice < 298) {
    const uintptr_t *reference = choice % 2 ? &block->address : &handles[at];
    nvtx[UNREGISTER](0,
                     &(Batch){0, sizeof(Batch), choice % 2 ? BY_POINTER : BY_HANDLE, 1, sizeof *reference, reference});
    end(at);
  } else {
    nvtx[choice % 2 ? HEAP_RESET : HEAP_UNREGISTER](0, (void *)heaps[at % HEAPS]);
    if (choice % 2 == 0) heaps[at % HEAPS] = nvtx[HEAP_REGISTER](0, NULL);
    for (at %= HEAPS; at < BLOCKS; at += HEAPS) end(at);
  }
}

static void pass_nonsense(void) {
  for (int slot = REGISTER; slot <= UNREGISTER; slot++) nvtx[slot](0, (void *)16);
  nvtx[REGISTER](0, &(Registration){0, sizeof(Registration), 1, 0, SIZE_MAX, sizeof(Range), (Range *)16});
  nvtx[UNREGISTER](0, &(Batch){0, sizeof(Batch), BY_POINTER, 1, 8, &(uintptr_t){12345}});
}

int main(void) {
  int rounds = getenv("CUTRACE_KEEP") ? 150000 : 6000;
  Extension extension = {3, sizeof extension, 1, 0x102, 1, &(struct Segment){1, SLOTS, nvtx}};
  void *tool = dlopen(getenv("NVTX_INJECTION64_PATH"), RTLD_LAZY);
  CHECK(((int (*)(Extension *))dlsym(tool, "InitializeInjectionNvtxExtension"))(&extension));
  CUdeviceptr base;
  use_primary_context();
  OK(cuMemAlloc_v2(&base, BLOCKS * SPACING));
  for (int at = 0; at < BLOCKS; at++) blocks[at].address = base + at * SPACING;
  for (int at = 0; at < HEAPS; at++) heaps[at] = nvtx[HEAP_REGISTER](0, NULL);
  for (int round = 0; round < rounds; round++) change(rand() % BLOCKS, rand() % 300);
  if (!getenv("EXPECT_TOOL")) pass_nonsense();
}
#endif
