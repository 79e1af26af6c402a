#include <stdlib.h>

#include "driver.h"

enum { MAX_DEPTH = 32 };

static struct Context primaries[8];
static __thread CUcontext stack[MAX_DEPTH];
static __thread int depth;

static CUcontext top(void) { return depth ? stack[depth - 1] : NULL; }

static CUresult check_context(CUcontext context) {
  if (!context) return CUDA_ERROR_INVALID_CONTEXT;
  return context->alive ? context->fault : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult current_context(CUcontext *context) { return check_context(*context = top()); }

static void start(CUcontext context, CUdevice device) {
  static _Atomic unsigned long long last_id;
  context->id = ++last_id;
  context->registered = 0;
  context->device = device;
  context->legacy_stream.context = context;
  context->alive = true;
}

static void stop(CUcontext context) {
  wait_until(context->idle_at);
  context->alive = false;
  free_memory_of(context);
}

static CUresult push(CUcontext context) {
  if (!context || depth == MAX_DEPTH) return CUDA_ERROR_INVALID_VALUE;
  stack[depth++] = context;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  static atomic_flag starting = ATOMIC_FLAG_INIT;
  ENTER();
  TRY(check_device(device));
  *context = &primaries[device];
  while (atomic_flag_test_and_set(&starting)) continue;
  if (!(*context)->alive) start(*context, device);
  (*context)->retains++;
  atomic_flag_clear(&starting);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  ENTER();
  TRY(check_device(device));
  if (primaries[device].retains == 0) return CUDA_ERROR_INVALID_CONTEXT;
  if (--primaries[device].retains == 0) stop(&primaries[device]);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  ENTER();
  TRY(check_device(device));
  stop(&primaries[device]);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active) {
  ENTER();
  TRY(check_device(device));
  *flags = 0;
  *active = primaries[device].alive;
  return CUDA_SUCCESS;
}

static CUresult create(CUcontext *context, CUdevice device) {
  TRY(check_device(device));
  start(*context = calloc(1, sizeof **context), device);
  return push(*context);
}

CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device) {
  ENTER();
  return create(context, device);
}

CUresult cuCtxCreate(CUcontext *context, void *parameters, unsigned flags, CUdevice device) {
  ENTER();
  return create(context, device);
}

CUresult cuCtxDestroy(CUcontext context) {
  ENTER();
  if (!context) return CUDA_ERROR_INVALID_VALUE;
  if (!context->alive || context == &primaries[context->device]) return CUDA_ERROR_INVALID_CONTEXT;
  stop(context);
  if (top() == context) depth--;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
  ENTER();
  *context = top();
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  ENTER();
  if (depth) depth--;
  return context ? push(context) : CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  ENTER();
  return push(context);
}

CUresult cuCtxPopCurrent(CUcontext *context) {
  ENTER();
  if (!depth) return CUDA_ERROR_INVALID_CONTEXT;
  if (context) *context = top();
  depth--;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device) {
  ENTER();
  CUcontext context;
  TRY(current_context(&context));
  *device = context->device;
  return CUDA_SUCCESS;
}

static CUresult synchronize(CUcontext context) {
  TRY(check_context(context));
  before_waiting_for(context);
  wait_until(context->idle_at);
  return context->unreported_fault ? (context->fault = context->unreported_fault) : CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
  ENTER();
  return synchronize(top());
}

CUresult cuCtxSynchronize_v2(CUcontext context) {
  ENTER();
  return synchronize(context ? context : top());
}
