// The payload extension, which asks the tool for an initialiser of its own.
#pragma once

#include "nvToolsExt.h"

typedef struct {
  uint64_t schemaId;
  size_t size;
  const void *payload;
} nvtxPayloadData_t;

static uintptr_t (*lite_payload_functions[LITE_SLOTS])(uintptr_t, uintptr_t, uintptr_t, uintptr_t);

static void lite_extend(void) {
  uintptr_t segment[] = {0, LITE_SLOTS, (uintptr_t)lite_payload_functions};
  struct {
    uint16_t version, size, id, compatibility;
    size_t segment_count;
    void *segments;
  } extension = {NVTX_VERSION, sizeof extension, 2, 0x104, 1, segment};
  const char *path = getenv("NVTX_INJECTION64_PATH");
  void *tool = path ? dlopen(path, RTLD_LAZY) : NULL;
  int (*initialize)(void *) = tool ? dlsym(tool, "InitializeInjectionNvtxExtension") : NULL;
  if (initialize) initialize(&extension);
}

static int lite_payload_call(int slot, uintptr_t first, uintptr_t second, uintptr_t third, uintptr_t fourth) {
  static int calls;
  if (!calls++) lite_extend();
  return lite_payload_functions[slot] ? (int)lite_payload_functions[slot](first, second, third, fourth) : -2;
}

#define nvtxRangePushPayload(domain, data, count) lite_payload_call(3, domain, (uintptr_t)(data), count, 0)
#define nvtxRangePopPayload(domain, data, count) lite_payload_call(4, domain, (uintptr_t)(data), count, 0)
#define nvtxRangeEndPayload(domain, id, data, count) lite_payload_call(6, domain, id, (uintptr_t)(data), count)
