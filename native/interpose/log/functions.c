#include "log/functions.h"

#include "base/fork.h"
#include "base/lock.h"
#include "base/wire.h"
#include "log/definitions.h"
#include "log/environment.h"
#include "resolve/entry_point.h"
#include "resolve/registry.h"

enum {
  FUNCTION_FIELD_ID = 1,
  FUNCTION_FIELD_NAME = 2,
  FUNCTION_FIELD_SYMBOL = 3,
  FUNCTION_FIELD_PER_THREAD_STREAM = 5,
  FUNCTION_FIELD_UNKNOWN = 6,
};

static uint32_t last_id;
static _Atomic bool driver_defined;

size_t function_id_limit(void) { return 1 + entry_point_count + MAX_UNKNOWN_ENTRY_POINTS; }

static uint8_t *describe_unknown(uint8_t *at, const EntryPoint *entry) {
  at = wire_string(at, FUNCTION_FIELD_NAME, entry->name);
  at = wire_string(at, FUNCTION_FIELD_SYMBOL, entry->symbol);
  at = wire_uint(at, FUNCTION_FIELD_PER_THREAD_STREAM, entry->per_thread_stream);
  return wire_uint(at, FUNCTION_FIELD_UNKNOWN, true);
}

static void define(EntryPoint *entry) {
  size_t size = entry->definition ? entry->definition_size : 4 * WIRE_MAX_FIELD + 2 * strlen(entry->symbol);
  uint8_t *at = definition_begin(DEFINE_FUNCTION, WIRE_MAX_FIELD + size);
  if (!at) return;
  at = wire_uint(at, FUNCTION_FIELD_ID, ++last_id);
  definition_commit(entry->definition ? wire_raw(at, entry->definition, size) : describe_unknown(at, entry));
  entry->id = last_id;
}

COLD uint32_t entry_define(EntryPoint *entry) {
  PRESERVE_ERRNO;
  recorder_lock();
  if (!entry->id) define(entry);
  recorder_unlock();
  // A shared runtime loads the driver only during its first call.
  if (!entry->runtime && !atomic_exchange(&driver_defined, true)) environment_define_driver();
  return entry->id;
}

static void forget_id(EntryPoint *entry) {
  if (entry->id) entry->id = 0;
}

static void forget_functions(void) {
  if (last_id) registry_for_each(forget_id);
  last_id = 0;
  driver_defined = false;
}
RESET_AFTER_FORK(forget_functions);
