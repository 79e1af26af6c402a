#include "domains/toy/domain.h"

#include "calls/ask.h"

enum { TOY_SYSTEM_ERROR = 2 };

void log_if_large(HOOK, uint64_t size) {
  if (size > 100) call->wanted = true;
}

static void describe(const Call *call) {
  if (atomic_exchange(&call->entry->domain->is_described, true)) return;
  ask_and_define_version(call->thread, "toy.version", &entry_points[ENTRY_toyGetVersion]);
}

const DomainOps toy_ops = {.missing_result = TOY_SYSTEM_ERROR, .describe = describe};
