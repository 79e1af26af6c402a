#include "calls/special/context.h"

#include "calls/special/ask.h"
#include "calls/special/devices.h"
#include "calls/special/hooks.h"

static void remember(Thread *thread, uint64_t context) {
  thread->calls.context = context;
  thread->calls.context_is_known = true;
}

uint64_t ask_for_context(Thread *thread) {
  // A host callback may not call CUDA, so nor may the recorder there.
  if (!driver_is_initialised() || thread->calls.callback_depth) return 0;
  uint64_t context = 0;
  if (ASK_DRIVER(thread, cuCtxGetCurrent, word_of(&context)) != RESULT_SUCCESS) context = 0;
  remember(thread, context);
  return context;
}

void observe_context(HOOK, uint64_t context) {
  if (call->result == RESULT_SUCCESS) remember(call->thread, context);
}

void set_context(HOOK, uint64_t context) {
  // Setting null is a pop.
  if (call->result == RESULT_SUCCESS && context) {
    remember(call->thread, context);
  } else {
    forget_context(call);
  }
}

void forget_context(HOOK) { call->thread->calls.context_is_known = false; }
