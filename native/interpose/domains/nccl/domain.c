#include "domains/nccl/domain.h"

#include "calls/call.h"
#include "domains/nccl/library.h"
#include "log/definitions.h"
#include "log/sources.h"
#include "resolve/routes.h"

enum { NCCL_SYSTEM_ERROR = 2 };

int nccl_forward(EntryPoint *entry, uint64_t *args, const void *caller) {
  Target target = entry_target(entry, caller);
  if (!target.function) return NCCL_SYSTEM_ERROR;
  if (is_call_within_library(target.function, caller)) return entry->signature->invoke(target.function, args);
  nccl_in_use = target.function;
  options_read();
  if (!source_is_on(SOURCE_NCCL)) return entry->signature->invoke(target.function, args);
  return call_forward_to(entry, args, target, caller);
}

// The functions that the table leaves out, such as ncclGetErrorString, are of no concern, and are not counted either.
static EntryPoint *find_entry(Domain *nccl, const char *symbol, const LoadedModule *module) {
  return elf_function(module, symbol, NULL) ? entry_by_symbol(nccl, symbol) : NULL;
}

static void describe(const Call *call) {
  if (atomic_exchange(&call->entry->domain->is_described, true)) return;
  PRESERVE_ERRNO;
  int (*get_version)(int *) = nccl_function("ncclGetVersion");
  int version;
  char text[NUMBER_SIZE];
  if (get_version && get_version(&version) == RESULT_SUCCESS)
    define_property("nccl.version", format_number(text, (uint32_t)version));
}

static bool depends_on_caller(__attribute__((unused)) const EntryPoint *entry) { return true; }

const DomainOps nccl_ops = {
    .missing_result = NCCL_SYSTEM_ERROR,
    .describe = describe,
    .find_entry = find_entry,
    .depends_on_caller = depends_on_caller,
    .function_for_caller = nccl_function_for,
    .hides_missing = true,
};
