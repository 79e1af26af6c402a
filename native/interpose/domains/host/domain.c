#include "domains/host/domain.h"

#include "domains/host/actions.h"
#include "domains/host/crash.h"
#include "domains/host/signal_stack.h"
#include "log/sources.h"

static void begin_thread(void) {
  if (!source_is_on(SOURCE_CRASHES)) return;
  if (!actions_stand_in(crash_handle)) source_note(SOURCE_CRASHES, "the C library's own sigaction was not found");
  if (actions_stands_in_for(SIGSEGV)) signal_stack_lend();
}

const DomainOps host_ops = {.asks_nothing = true, .begin_thread = begin_thread, .end_thread = signal_stack_take_back};
