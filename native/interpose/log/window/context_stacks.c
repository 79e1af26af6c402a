#include "log/window/context_stacks.h"

void push_context(Taken *taken, uint64_t handle) {
  ThreadState *thread = taken->thread->thread;
  Resource *entry = resource_create(SPACE_HOLD, taken->kept);
  if (!entry) return;
  entry->from = handle;
  entry->next_part = thread->contexts;
  thread->contexts = entry;
  thread->last_switch = taken->kept;
}

void pop_context(Taken *taken) {
  ThreadState *thread = taken->thread->thread;
  thread->last_switch = taken->kept;
  if (!thread->contexts) return;
  kept_pair(thread->contexts->made, taken->kept);
  thread->contexts = thread->contexts->next_part;
}

void switch_context(Taken *taken, uint64_t handle) {
  ThreadState *thread = taken->thread->thread;
  if (!handle) return pop_context(taken);
  if (!thread->contexts) return push_context(taken, handle);
  thread->contexts->from = handle;
  thread->last_switch = thread->contexts->ended = taken->kept;
}

uint64_t context_named(const Taken *taken) {
  uint8_t subject = taken->keeping->subject;
  return value_of(taken, subject != NO_PARAM ? subject : first_input(taken, SPACE_CONTEXT, SPACE_CONTEXT));
}

bool switches_nothing(const Taken *taken) {
  const Resource *top = taken->thread->thread->contexts;
  return taken->keeping->keeps == KEEPS_SWITCH && context_named(taken) == (top ? top->from : 0);
}
