// What the recorder needs to mark streams, and the captures that it must keep out of.
#include "driver.h"

enum { CAPTURE_MODE_RELAXED = 2 };

static _Atomic int open_captures;
static _Atomic bool capture_is_spoilt;
static __thread int capture_mode;

CUresult cuCtxGetId(CUcontext context, unsigned long long *id) {
  ENTER();
  if (!context->alive) return CUDA_ERROR_CONTEXT_IS_DESTROYED;
  *id = context->id;
  return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) {
  ENTER();
  TRY(resolve_stream(&stream));
  *context = stream->context;
  return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(int *mode) {
  ENTER();
  int before = capture_mode;
  capture_mode = *mode;
  *mode = before;
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture_v2(CUstream stream, int mode) {
  ENTER();
  TRY(resolve_stream(&stream));
  stream->is_capturing = true;
  stream->nodes = 0;
  open_captures++;
  return CUDA_SUCCESS;
}

// Like the real one, it does not notice a dead stream.
CUresult cuStreamIsCapturing(CUstream stream, int *status) {
  ENTER();
  *status = (uintptr_t)stream > 2 && stream->is_capturing;
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, void **graph) {
  ENTER();
  TRY(resolve_stream(&stream));
  stream->is_capturing = false;
  open_captures--;
  *graph = (void *)stream->nodes;
  return atomic_exchange(&capture_is_spoilt, false) ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

CUresult cuMemHostRegister_v2(void *pointer, size_t size, unsigned flags) {
  ENTER();
  CUcontext context;
  TRY(current_context(&context));
  if (open_captures && capture_mode != CAPTURE_MODE_RELAXED) {
    capture_is_spoilt = true;
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  }
  if (size == 4096) context->registered = (uintptr_t)pointer;
  return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *pointer, unsigned flags) {
  ENTER();
  *address = (uintptr_t)pointer;
  return CUDA_SUCCESS;
}

// Only to the single page that the context registered last. A write behind unfinished work is never made.
CUresult cuStreamWriteValue32_v2(CUstream stream, CUdeviceptr address, uint32_t value, unsigned flags) {
  ENTER();
  TRY(resolve_stream(&stream));
  if (address - stream->context->registered >= 4096) return CUDA_ERROR_INVALID_VALUE;
  if (stream->is_capturing) {
    stream->nodes++;
  } else if (!stream->has_faulted && has_passed(stream->idle_at)) {
    *(_Atomic uint32_t *)address = value;
  }
  return CUDA_SUCCESS;
}
