#include "domains/driver/context.h"

#include "calls/ask.h"
#include "calls/handles.h"
#include "domains/driver/devices.h"

static void remember(Thread *thread, uint64_t context) {
  thread->calls.context = context;
  thread->calls.context_is_known = true;
}

uint64_t ask_for_context(Thread *thread) {
  // A host callback may not call CUDA, so nor may the recorder there.
  if (!driver_is_initialised() || thread->calls.callback_depth) return 0;
  uint64_t context = 0;
  if (ASK(thread, cuCtxGetCurrent, word_of(&context)) != RESULT_SUCCESS) context = 0;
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

// Some libraries retain and release the primary context around each operation, which kills nothing.
void doubt_handles_if_inactive(HOOK, uint64_t device) {
  unsigned flags = 0;
  int active = 0;
  if (call->result != RESULT_SUCCESS) return;
  ASK(call->thread, cuDevicePrimaryCtxGetState, device, word_of(&flags), word_of(&active));
  if (!active) doubt_handles(call);
}
