// Enough of an NVTX client for machines without the CUDA toolkit. It finds its tool as the real one does.
#pragma once

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

typedef uintptr_t nvtxDomainHandle_t, nvtxStringHandle_t, nvtxRangeId_t;
enum { NVTX_VERSION = 3, NVTX_MESSAGE_TYPE_ASCII = 1, NVTX_MESSAGE_TYPE_UNICODE, NVTX_MESSAGE_TYPE_REGISTERED };

typedef struct {
  uint16_t version, size;
  uint32_t unused[7];
  int32_t messageType;
  union {
    const char *ascii;
    const wchar_t *unicode;
    nvtxStringHandle_t registered;
  } message;
} nvtxEventAttributes_t;

typedef uintptr_t LiteFunction(uintptr_t, uintptr_t);
enum { LITE_TABLES = 7, LITE_SLOTS = 16 };
static LiteFunction *lite_functions[LITE_TABLES][LITE_SLOTS], **lite_slots[LITE_TABLES][LITE_SLOTS];

// Stands in each slot until a tool fills it, and must never be called.
static uintptr_t lite_stub(uintptr_t first, uintptr_t second) { abort(); }

static int lite_get_table(int table, LiteFunction ****slots, unsigned *count) {
  *slots = lite_slots[table];
  *count = LITE_SLOTS;
  return 1;
}

static const void *lite_get_export(uint32_t id) {
  static const void *const callbacks[] = {(void *)16, lite_get_table};
  return id == 1 ? callbacks : NULL;
}

static void lite_attach(void) {
  for (int table = 0; table < LITE_TABLES; table++) {
    for (int slot = 0; slot < LITE_SLOTS; slot++) *(lite_slots[table][slot] = &lite_functions[table][slot]) = lite_stub;
  }
  const char *path = getenv("NVTX_INJECTION64_PATH");
  void *tool = path ? dlopen(path, RTLD_LAZY) : NULL;
  int (*initialize)(const void *(*)(uint32_t)) = tool ? dlsym(tool, "InitializeInjectionNvtx2") : NULL;
  if (initialize) initialize(lite_get_export);
}

static uintptr_t lite_call(int table, int slot, uintptr_t otherwise, uintptr_t first, uintptr_t second) {
  if (!lite_slots[0][0]) lite_attach();
  LiteFunction *function = lite_functions[table][slot];
  return function == lite_stub ? otherwise : function(first, second);
}

#define LITE(table, slot, first, second) lite_call(table, slot, 0, (uintptr_t)(first), (uintptr_t)(second))
#define LITE_LEVEL(table, slot, first, second) \
  ({ (int)lite_call(table, slot, -2, (uintptr_t)(first), (uintptr_t)(second)); })

#define nvtxMarkA(text) LITE(1, 2, text, 0)
#define nvtxRangeStartEx(attributes) LITE(1, 4, attributes, 0)
#define nvtxRangeStartA(text) LITE(1, 5, text, 0)
#define nvtxRangeStartW(text) LITE(1, 6, text, 0)
#define nvtxRangeEnd(id) LITE(1, 7, id, 0)
#define nvtxRangePushEx(attributes) LITE_LEVEL(1, 8, attributes, 0)
#define nvtxRangePushA(text) LITE_LEVEL(1, 9, text, 0)
#define nvtxRangePushW(text) LITE_LEVEL(1, 10, text, 0)
#define nvtxRangePop() LITE_LEVEL(1, 11, 0, 0)
#define nvtxNameOsThreadA(tid, text) LITE(1, 14, tid, text)
#define nvtxNameOsThreadW(tid, text) LITE(1, 15, tid, text)
#define nvtxDomainRangeStartEx(domain, attributes) LITE(5, 2, domain, attributes)
#define nvtxDomainRangeEnd(domain, id) LITE(5, 3, domain, id)
#define nvtxDomainRangePushEx(domain, attributes) LITE_LEVEL(5, 4, domain, attributes)
#define nvtxDomainRangePop(domain) LITE_LEVEL(5, 5, domain, 0)
#define nvtxDomainRegisterStringA(domain, text) LITE(5, 10, domain, text)
#define nvtxDomainRegisterStringW(domain, text) LITE(5, 11, domain, text)
#define nvtxDomainCreateA(text) LITE(5, 12, text, 0)
#define nvtxDomainCreateW(text) LITE(5, 13, text, 0)
