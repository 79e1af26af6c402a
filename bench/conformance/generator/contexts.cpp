// Context stacks, the primary context's counts, and green contexts.
#include "actions.h"

namespace {

CUcontext primary, created, greenAsContext;
CUgreenCtx green;
// Retains that no thread has begun to release.
int retains;

void retainPrimary() { retains += CALL(cuDevicePrimaryCtxRetain, &primary, 0); }

void createContext() {
  if (!CALL(cuCtxCreate, &created, nullptr, CU_CTX_SCHED_YIELD, 0)) created = nullptr;
}

void createGreen() {
  CUdevResource whole = {}, part = {};
  CUdevResourceDesc description;
  unsigned groups = 1;
  bool made = CALL(cuDeviceGetDevResource, 0, &whole, CU_DEV_RESOURCE_TYPE_SM) &&
              CALL(cuDevSmResourceSplitByCount, &part, &groups, &whole, nullptr, 0, 16) &&
              CALL(cuDevResourceGenerateDesc, &description, &part, 1) &&
              CALL(cuGreenCtxCreate, &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM) &&
              CALL(cuCtxFromGreenCtx, &greenAsContext, green);
  if (!made) green = nullptr;
}

void emptyStack() {
  while (currentContext() && CALL(cuCtxPopCurrent, nullptr)) {
  }
}

void forgetContext(CUcontext context) {
  streams.forgetOwnedBy(context);
  events.forgetOwnedBy(context);
  codes.forgetOwnedBy(context);
  kernels.forgetIf([&](const Kernel &kernel) { return kernel.owner == context || !kernel.code->alive; });
  arrays.forgetOwnedBy(context);
  forgetMemoryOf(context);
}

// A green context's handle dangles once it is destroyed, so no thread may be left with it.
void destroyGreen() {
  if (!green) return;
  runOnAll(emptyStack);
  for (const auto &stream : streams.all()) {
    if (stream->owner == greenAsContext) CALL(cuStreamDestroy, stream->handle);
  }
  CALL(cuGreenCtxDestroy, green);
  forgetContext(greenAsContext);
  green = nullptr;
  greenAsContext = nullptr;
}

void endPrimary() {
  if (chance(50)) {
    CALL(cuDevicePrimaryCtxReset, 0);
  } else {
    for (; retains > 0; retains--) CALL(cuDevicePrimaryCtxRelease, 0);
    CALL(cuDevicePrimaryCtxRelease, 0);
  }
  forgetContext(primary);
}

void endCreated() {
  CALL(cuCtxDestroy, created);
  forgetContext(created);
  created = nullptr;
}

// What was lost at the last replacement is made again only after some episodes have run without it.
int episodesUntilRestored;
bool primaryEnded;

void restoreContexts() {
  if (primaryEnded) retainPrimary();
  if (!created) createContext();
  if (primaryEnded && chance(50)) createGreen();
  primaryEnded = false;
}

}  // namespace

bool openContexts() {
  CUdeviceptr pointer;
  CALL(cuMemAlloc, &pointer, 8);
  if (!CALL(cuInit, 0)) return false;
  CALL(cuDevicePrimaryCtxRelease, 0);
  CALL(cuDevicePrimaryCtxSetFlags, 0, CU_CTX_SCHED_YIELD);
  retainPrimary();
  createContext();
  if (!retains || !created) return false;
  compileKernels();
  CALL(cuCtxPopCurrent, nullptr);
  if (chance(70)) createGreen();
  return true;
}

CUcontext anyContext() {
  if (green && chance(20)) return greenAsContext;
  return created && chance(40) ? created : primary;
}

bool isGreen(CUcontext context) { return green && context == greenAsContext; }

bool hasLiveContext() {
  CUcontext context = currentContext();
  return context && (context == created || isGreen(context) || (context == primary && !primaryEnded));
}

void chooseContext() {
  // Threads that are left with a dead context are worth keeping that way.
  if (episodesUntilRestored > 0 && chance(70)) return;
  emptyStack();
  if (chance(92)) CALL(cuCtxSetCurrent, anyContext());
}

void drainContexts() {
  for (CUcontext context : {primary, created}) {
    if (!context || !CALL(cuCtxPushCurrent, context)) continue;
    CALL(cuCtxSynchronize);
    CALL(cuCtxPopCurrent, nullptr);
  }
  if (episodesUntilRestored > 0 && --episodesUntilRestored == 0) restoreContexts();
}

void replaceAContext() {
  if (episodesUntilRestored > 0) return;
  primaryEnded = !created || chance(50);
  if (primaryEnded) destroyGreen();
  for (int thread = 0; thread < kThreads; thread++) runOn(thread, [] { CALL(cuCtxPushCurrent, anyContext()); });
  runOn(below(kThreads), primaryEnded ? endPrimary : endCreated);
  episodesUntilRestored = 3;
}

ACTION(contexts, push, 6) { CALL(cuCtxPushCurrent, misuse() && chance(30) ? nullptr : anyContext()); }

ACTION(contexts, pop, 5) {
  CUcontext popped;
  CALL(cuCtxPopCurrent, chance(50) ? &popped : nullptr);
  if (!currentContext() && !misuse()) CALL(cuCtxSetCurrent, anyContext());
}

ACTION(contexts, setCurrent, 4) { CALL(cuCtxSetCurrent, misuse() ? nullptr : anyContext()); }

ACTION(contexts, retain, 2) {
  CUcontext context;
  if (misuse()) {
    CALL(cuDevicePrimaryCtxRetain, &context, oneOf({-1, 99}));
  } else if (!primaryEnded && retains < 5) {
    retainPrimary();
  }
}

ACTION(contexts, release, 2) {
  if (retains == 1 || (primaryEnded && episode.overlapping)) return;
  if (retains > 0) retains--;
  CALL(cuDevicePrimaryCtxRelease, 0);
}

ACTION(contexts, destroyPrimary, 1) {
  if (misuse()) CALL(cuCtxDestroy, chance(70) ? primary : nullptr);
}

ACTION(contexts, synchronizeContext, 2) {
  if (chance(70)) {
    CALL(cuCtxSynchronize);
  } else {
    CALL(cuCtxSynchronize_v2, chance(20) ? nullptr : anyContext());
  }
}

ACTION(contexts, peerAccess, 1) {
  if (!misuse()) return;
  if (chance(50)) {
    CALL(cuCtxEnablePeerAccess, anyContext(), 0);
  } else {
    CALL(cuCtxDisablePeerAccess, anyContext());
  }
}

ACTION(contexts, createGreenStream, 1) {
  CUstream stream;
  if (!green || streams.full()) return;
  if (CALL(cuGreenCtxStreamCreate, &stream, green, misuse() ? 0 : CU_STREAM_NON_BLOCKING, 0)) {
    streams.add(greenAsContext)->handle = stream;
  }
}

ACTION(contexts, contextEvent, 1) {
  CUcontext context = anyContext();
  auto event = events.pickNear(context);
  if (!event) return;
  bool record = chance(50);
  if (context == greenAsContext) {
    record ? CALL(cuGreenCtxRecordEvent, green, event->handle) : CALL(cuGreenCtxWaitEvent, green, event->handle);
  } else {
    record ? CALL(cuCtxRecordEvent, context, event->handle) : CALL(cuCtxWaitEvent, context, event->handle);
  }
}
