#include "nvtx/hooks.h"

#include <string.h>
#include <wchar.h>

#include "base/compiler.h"
#include "base/hash.h"
#include "base/readable.h"
#include "nvtx/names.h"
#include "nvtx/ranges.h"
#include "nvtx/regions.h"
#include "stacks/utf8.h"
#include "threads/pending_marks.h"

typedef enum { PUSH, POP, START, END, NAME_THREAD, REGISTER } Action;

// How a function's last argument gives a name. The first four are also the message types of an attribute structure.
typedef enum { NO_NAME, NARROW, WIDE, REGISTERED, ATTRIBUTES } Form;

// A function of two arguments has a domain or a tid first. Those of the payload extension have payloads too, which are
// only passed on. A range may begin in one table and end in another, as NCCL's do from 2.25.
// clang-format off
#define HOOKS(X) \
  X(RangeStartEx,          NVTX_CORE,     4, START,       1, ATTRIBUTES) \
  X(RangeStartA,           NVTX_CORE,     5, START,       1, NARROW) \
  X(RangeStartW,           NVTX_CORE,     6, START,       1, WIDE) \
  X(RangeEnd,              NVTX_CORE,     7, END,         1, NO_NAME) \
  X(RangePushEx,           NVTX_CORE,     8, PUSH,        1, ATTRIBUTES) \
  X(RangePushA,            NVTX_CORE,     9, PUSH,        1, NARROW) \
  X(RangePushW,            NVTX_CORE,    10, PUSH,        1, WIDE) \
  X(RangePop,              NVTX_CORE,    11, POP,         0, NO_NAME) \
  X(NameOsThreadA,         NVTX_CORE,    14, NAME_THREAD, 2, NARROW) \
  X(NameOsThreadW,         NVTX_CORE,    15, NAME_THREAD, 2, WIDE) \
  X(DomainRangeStartEx,    NVTX_DOMAINS,  2, START,       2, ATTRIBUTES) \
  X(DomainRangeEnd,        NVTX_DOMAINS,  3, END,         2, NO_NAME) \
  X(DomainRangePushEx,     NVTX_DOMAINS,  4, PUSH,        2, ATTRIBUTES) \
  X(DomainRangePop,        NVTX_DOMAINS,  5, POP,         1, NO_NAME) \
  X(DomainRegisterStringA, NVTX_DOMAINS, 10, REGISTER,    2, NARROW) \
  X(DomainRegisterStringW, NVTX_DOMAINS, 11, REGISTER,    2, WIDE) \
  X(DomainCreateA,         NVTX_DOMAINS, 12, REGISTER,    1, NARROW) \
  X(DomainCreateW,         NVTX_DOMAINS, 13, REGISTER,    1, WIDE) \
  X(RangePushPayload,      NVTX_PAYLOADS, 3, PUSH,        2, NO_NAME) \
  X(RangePopPayload,       NVTX_PAYLOADS, 4, POP,         1, NO_NAME) \
  X(RangeStartPayload,     NVTX_PAYLOADS, 5, START,       2, NO_NAME) \
  X(RangeEndPayload,       NVTX_PAYLOADS, 6, END,         2, NO_NAME)

// Each takes a domain and one more argument.
#define REGION_HOOKS(X) \
  X(MemHeapRegister,      NVTX_MEMORY, 0, heap_register) \
  X(MemHeapUnregister,    NVTX_MEMORY, 1, heap_reset) \
  X(MemHeapReset,         NVTX_MEMORY, 2, heap_reset) \
  X(MemRegionsRegister,   NVTX_MEMORY, 3, regions_register) \
  X(MemRegionsResize,     NVTX_MEMORY, 4, regions_resize) \
  X(MemRegionsUnregister, NVTX_MEMORY, 5, regions_unregister)
// clang-format on

typedef struct {
  Action action;
  Form form;
  uintptr_t scope;    // the domain's handle, or a tid
  uintptr_t subject;  // what gives the name, or the id of the range to end
} Request;

typedef struct {
  uint16_t version;
  uint16_t size;
  uint32_t appearance_and_payload[7];
  int32_t message_type;
  uintptr_t message;
} Attributes;

// What push and pop return when no tool counts levels.
#define NO_PUSH_POP_TRACKING ((uintptr_t)-2)

// A profiler's range ids may repeat from one domain to another, and must not meet ours.
#define PROFILER_ID_BIT (UINT64_C(1) << 48)

NvtxFunction *nvtx_profiler_functions[NVTX_HOOK_COUNT];

static const char *narrow_name(const char *text, char *buffer) {
  size_t size = RANGE_NAME_SIZE - 1;
  size_t length = readable_string_length((uintptr_t)text, size + 1);
  while (length > size && size && (text[size] & 0xc0) == 0x80) size--;
  if (length < size) size = length;
  buffer[size] = '\0';
  return memcpy(buffer, text, size);
}

static const char *wide_name(const wchar_t *text, char *buffer) {
  uint8_t *at = (uint8_t *)buffer;
  const uint8_t *limit = at + RANGE_NAME_SIZE - MAX_UTF8_CHARACTER;
  Span known = own_stack;
  while (at < limit && is_readable_near(&known, (uintptr_t)text, sizeof *text) && *text)
    at = utf8_write(at, (uint32_t)*text++);
  *at = '\0';
  return buffer;
}

// Without a tool NVTX reads none of its arguments, so any of them may be wild.
static const char *name_in(Form form, uintptr_t subject, char *buffer) {
  if (form == ATTRIBUTES && subject) {
    const Attributes *attributes = (const Attributes *)subject;
    if (!is_readable(subject, sizeof *attributes) || attributes->size < sizeof *attributes) return "";
    form = (Form)attributes->message_type;
    subject = attributes->message;
  }
  if (form == NARROW && subject) return narrow_name((const char *)subject, buffer);
  if (form == WIDE && subject) return wide_name((const wchar_t *)subject, buffer);
  const Name *registered = form == REGISTERED ? name_of(subject) : NULL;
  return registered ? registered->text : "";
}

static uint32_t domain_of(uintptr_t handle) {
  if (!handle) return 0;
  const Name *name = name_of(handle);
  return name ? name->serial : UINT32_MAX;
}

static uint64_t mark_id(const Request *request, uint64_t range, bool is_profilers) {
  return is_profilers ? PROFILER_ID_BIT | hash_pair(domain_of(request->scope), range) % PROFILER_ID_BIT : range;
}

// `result` is what the program gets. Without a profiler, range ids and handles are ours to make.
static uintptr_t record(const Request *request, bool chained, uintptr_t result) {
  static _Atomic uint64_t last_range;
  PRESERVE_ERRNO;
  char buffer[RANGE_NAME_SIZE];
  const char *text = name_in(request->form, request->subject, buffer);
  switch (request->action) {
    case PUSH:
      range_push(domain_of(request->scope), text);
      break;
    case POP:
      range_pop(domain_of(request->scope));
      break;
    case START:
      if (!chained) result = ++last_range;
      if (result) range_start(mark_id(request, result, chained), text);
      break;
    case END:
      if (request->subject) range_end(mark_id(request, request->subject, chained));
      break;
    case NAME_THREAD:
      name_thread((uint32_t)request->scope, text);
      break;
    case REGISTER: {
      const Name *name = name_intern(text);
      if (!chained) result = (uintptr_t)name;
      name_bind(result, name);
    }
  }
  return result;
}

static Request request_of(Action action, int arguments, Form form, uintptr_t first, uintptr_t second) {
  if (action == POP) return (Request){action, form, arguments ? first : 0, 0};
  return arguments == 2 ? (Request){action, form, first, second} : (Request){action, form, 0, first};
}

static uintptr_t result_without_tool(Action action) {
  return action == PUSH || action == POP ? NO_PUSH_POP_TRACKING : 0;
}

#define INDEX(name, ...) INDEX_##name,
enum { HOOKS(INDEX) REGION_HOOKS(INDEX) };

#define DEFINE(name, table, slot, action, arguments, form)                                                            \
  static uintptr_t name##_alone(uintptr_t first, uintptr_t second, UNUSED uintptr_t third, UNUSED uintptr_t fourth) { \
    Request request = request_of(action, arguments, form, first, second);                                             \
    return record(&request, false, result_without_tool(action));                                                      \
  }                                                                                                                   \
  static uintptr_t name##_chained(uintptr_t first, uintptr_t second, uintptr_t third, uintptr_t fourth) {             \
    Request request = request_of(action, arguments, form, first, second);                                             \
    NvtxFunction *profiler = nvtx_profiler_functions[INDEX_##name];                                                   \
    return record(&request, true, profiler ? profiler(first, second, third, fourth) : result_without_tool(action));   \
  }
HOOKS(DEFINE)

static uintptr_t follow(RegionHook *hook, NvtxFunction *profiler, uintptr_t domain, uintptr_t subject) {
  uintptr_t result = profiler ? profiler(domain, subject, 0, 0) : 0;
  PRESERVE_ERRNO;
  return hook(subject, profiler, result);
}

#define DEFINE_FOR_REGIONS(name, table, slot, hook)                                                                   \
  static uintptr_t name##_alone(uintptr_t first, uintptr_t second, UNUSED uintptr_t third, UNUSED uintptr_t fourth) { \
    return follow(hook, NULL, first, second);                                                                         \
  }                                                                                                                   \
  static uintptr_t name##_chained(uintptr_t first, uintptr_t second, UNUSED uintptr_t third,                          \
                                  UNUSED uintptr_t fourth) {                                                          \
    return follow(hook, nvtx_profiler_functions[INDEX_##name], first, second);                                        \
  }
REGION_HOOKS(DEFINE_FOR_REGIONS)

#define ROW(name, table, slot, ...) {table, slot, name##_alone, name##_chained},
const NvtxHook nvtx_hooks[] = {HOOKS(ROW) REGION_HOOKS(ROW)};
