#include "domains/driver/failed_free.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/system.h"
#include "base/wire.h"
#include "calls/ask.h"
#include "calls/record.h"
#include "domains/driver/results.h"
#include "trace_format.h"

typedef struct {
  AddressInfoRegion kind;
  uint64_t start;
  uint64_t end;
} Region;

// The driver's answers. Some are narrower than a word, and land in its low bytes.
typedef struct {
  uint64_t context;
  uint64_t memory_type;
  uint64_t managed;
  uint64_t start;
  uint64_t size;
} Allocation;

static AddressInfoRegion kind_of(const Region *region, const char *permissions, uintptr_t own_frame) {
  const char *name = strpbrk(permissions, "/[");
  if (name && strncmp(name, "/dev/nvidia", strlen("/dev/nvidia")) == 0) return ADDRESS_INFO_REGION_DEVICE_FILE;
  if (strncmp(permissions, "---", 3) == 0) return ADDRESS_INFO_REGION_INACCESSIBLE;
  if (own_frame >= region->start && own_frame < region->end) return ADDRESS_INFO_REGION_STACK;
  if (!name || strncmp(name, "/dev/zero", strlen("/dev/zero")) == 0) return ADDRESS_INFO_REGION_ANONYMOUS;
  if (strcmp(name, "[stack]") == 0) return ADDRESS_INFO_REGION_STACK;
  if (strcmp(name, "[heap]") == 0) return ADDRESS_INFO_REGION_HEAP;
  return *name == '/' ? ADDRESS_INFO_REGION_FILE : ADDRESS_INFO_REGION_ANONYMOUS;
}

static const char *parse_hex(const char *at, uint64_t *value) {
  for (*value = 0; (*at >= '0' && *at <= '9') || (*at >= 'a' && *at <= 'f'); at++) {
    *value = *value << 4 | (uint64_t)(*at <= '9' ? *at - '0' : *at - 'a' + 10);
  }
  return *at ? at + 1 : at;
}

// ADDRESS_INFO_REGION_UNKNOWN while the lines are still below the address.
static Region match_line(const char *line, uint64_t address, uintptr_t own_frame) {
  Region region = {0};
  const char *permissions = parse_hex(parse_hex(line, &region.start), &region.end);
  if (address < region.start) return (Region){.kind = ADDRESS_INFO_REGION_UNMAPPED};
  if (address < region.end) region.kind = kind_of(&region, permissions, own_frame);
  return region;
}

static Region scan_maps(int file, uint64_t address, Call *call) {
  char *block = (char *)call->thread->calls.scratch;
  char line[128];  // enough to reach the start of a mapping's name
  size_t length = 0;
  long size;
  while ((size = syscall(SYS_read, file, block, sizeof call->thread->calls.scratch)) > 0) {
    for (const char *at = block; at < block + size; at++) {
      if (*at != '\n') {
        if (length < sizeof line - 1) line[length++] = *at;
        continue;
      }
      line[length] = '\0';
      length = 0;
      Region region = match_line(line, address, call->frame);
      if (region.kind != ADDRESS_INFO_REGION_UNKNOWN) return region;
    }
  }
  return (Region){.kind = size == 0 ? ADDRESS_INFO_REGION_UNMAPPED : ADDRESS_INFO_REGION_UNKNOWN};
}

static Region find_region(uint64_t address, Call *call) {
  PRESERVE_ERRNO;
  int file = system_open("/proc/self/maps", O_RDONLY);
  if (file < 0) return (Region){0};
  Region region = scan_maps(file, address, call);
  system_close(file);
  return region;
}

// The plural query is the one that does not fail for an unknown address.
static Allocation find_allocation(Thread *thread, uint64_t address) {
  enum { CONTEXT = 1, MEMORY_TYPE = 2, IS_MANAGED = 8, RANGE_START_ADDR = 11, RANGE_SIZE = 12 };
  Allocation found = {0};
  int attributes[] = {CONTEXT, MEMORY_TYPE, IS_MANAGED, RANGE_START_ADDR, RANGE_SIZE};
  void *answers[] = {&found.context, &found.memory_type, &found.managed, &found.start, &found.size};
  int result =
      ASK(thread, cuPointerGetAttributes, COUNT_OF(attributes), word_of(attributes), word_of(answers), address);
  return result == RESULT_SUCCESS && found.memory_type ? found : (Allocation){0};
}

void explain_failed_free(HOOK, uint64_t address) {
  if (likely(call->result == RESULT_SUCCESS) || !call->chunk) return;
  if (call->result == CUDA_ERROR_NOT_INITIALIZED || call->result == CUDA_ERROR_DEINITIALIZED) return;
  Region region = find_region(address, call);
  Allocation allocation = find_allocation(call->thread, address);

  uint8_t *at = addendum_begin(call, (1 + ADDRESS_INFO_FIELD_CONTEXT) * WIRE_MAX_FIELD);
  if (!at) return;
  uint8_t *body = wire_open(at, ADDENDUM_FIELD_ADDRESS);
  at = wire_uint(body, ADDRESS_INFO_FIELD_REGION, region.kind);
  at = wire_uint(at, ADDRESS_INFO_FIELD_REGION_START, region.start);
  at = wire_uint(at, ADDRESS_INFO_FIELD_REGION_SIZE, region.end - region.start);
  at = wire_uint(at, ADDRESS_INFO_FIELD_MEMORY_TYPE, allocation.memory_type);
  at = wire_uint(at, ADDRESS_INFO_FIELD_MANAGED, allocation.managed != 0);
  at = wire_uint(at, ADDRESS_INFO_FIELD_ALLOCATION_START, allocation.start);
  at = wire_uint(at, ADDRESS_INFO_FIELD_ALLOCATION_SIZE, allocation.size);
  at = wire_uint(at, ADDRESS_INFO_FIELD_CONTEXT, allocation.context);
  addendum_commit(call, wire_close(body, at));
}
