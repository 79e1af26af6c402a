#include "domains/runtime/domain.h"

#include <string.h>

#include "calls/ask.h"
#include "domains/driver/devices.h"
#include "domains/runtime/copies.h"

enum { CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND = 302 };

// Only the symbol's version tells which runtime's signature applies.
static EntryPoint *find_entry(Domain *runtime, const char *symbol, const LoadedModule *module) {
  if (strncmp(elf_soname(module), runtime->library_stem, strlen(runtime->library_stem)) != 0) return NULL;
  for (EntryPoint *entry = runtime->entries; entry < runtime->entries + runtime->entry_count; entry++) {
    if (strcmp(entry->symbol, symbol) == 0 && elf_function(module, symbol, entry->symbol_version)) return entry;
  }
  return NULL;
}

// Waits until the runtime is up, so that asking does not start it.
static void describe(const Call *call) {
  Domain *runtime = call->entry->domain;
  if (call->result != RESULT_SUCCESS || !driver_is_initialised() || atomic_exchange(&runtime->is_described, true))
    return;
  for (EntryPoint *entry = runtime->entries; entry < runtime->entries + runtime->entry_count; entry++) {
    if (entry->major == call->entry->major && strcmp(entry->symbol, "cudaRuntimeGetVersion") == 0) {
      ask_and_define_version(call->thread, "runtime.version", entry);
    }
  }
}

const DomainOps runtime_ops = {
    .missing_result = CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND,
    .missing_message = "no CUDA runtime is loaded",
    .describe = describe,
    .find_entry = find_entry,
    .depends_on_caller = runtime_is_local,
    .function_for_caller = runtime_function_for,
};
