#include "log/functions.h"

#include "base/fork.h"
#include "base/lock.h"
#include "base/wire.h"
#include "log/definitions.h"
#include "log/window/records.h"
#include "trace_format.h"

static uint32_t last_id;

size_t function_id_limit(void) { return 1 + entry_point_count + MAX_UNKNOWN_ENTRY_POINTS; }

static uint8_t *describe_unknown(uint8_t *at, const EntryPoint *entry) {
  at = wire_string(at, FUNCTION_FIELD_NAME, entry->name);
  at = wire_string(at, FUNCTION_FIELD_SYMBOL, entry->symbol);
  at = wire_uint(at, FUNCTION_FIELD_PER_THREAD_STREAM, entry->per_thread_stream);
  at = wire_uint(at, FUNCTION_FIELD_UNKNOWN, true);
  return wire_string(at, FUNCTION_FIELD_DOMAIN, entry->domain->name);
}

static void define(EntryPoint *entry) {
  size_t size = entry->definition ? entry->definition_size
                                  : 5 * WIRE_MAX_FIELD + 2 * strlen(entry->symbol) + strlen(entry->domain->name);
  uint8_t *at = definition_begin(DEFINITIONS_FIELD_FUNCTION, WIRE_MAX_FIELD + size);
  if (!at) return;
  at = wire_uint(at, FUNCTION_FIELD_ID, ++last_id);
  definition_commit(entry->definition ? wire_raw(at, entry->definition, size) : describe_unknown(at, entry));
  entry->id = last_id;
  record_note_function(entry, function_id_limit());
}

COLD uint32_t entry_define(EntryPoint *entry) {
  PRESERVE_ERRNO;
  recorder_lock();
  if (!entry->id) define(entry);
  recorder_unlock();
  Domain *domain = entry->domain;
  if (domain->ops->on_first_use && !atomic_exchange(&domain->is_used, true)) domain->ops->on_first_use();
  return entry->id;
}

static void forget_id(EntryPoint *entry) {
  if (entry->id) entry->id = 0;
}

static void forget_functions(void) {
  if (last_id) entry_for_each(forget_id);
  last_id = 0;
}
RESET_AFTER_FORK(forget_functions);
