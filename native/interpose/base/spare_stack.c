#include "base/spare_stack.h"

#include "arch.h"
#include "base/memory.h"
#include "base/signals.h"

// The loader may run a library's constructors here.
enum { STACK_SIZE = 8 << 20 };

void on_spare_stack(void (*work)(void *), void *argument) {
  HOLD_SIGNALS;
  char *stack = memory_map(STACK_SIZE);
  if (!stack) return work(argument);
  arch_call_on_stack(work, argument, stack + STACK_SIZE);
  memory_unmap(stack, STACK_SIZE);
}
