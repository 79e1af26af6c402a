#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "driver.h"

Deadline all_idle_at;

#define PER_THREAD_STREAM ((CUstream)2)

struct Event {
  _Atomic bool destroyed;
  Deadline done_at;
};

static uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

bool has_passed(uint64_t deadline) { return deadline == 0 || deadline <= now(); }

void wait_until(uint64_t deadline) {
  struct timespec time = {deadline / 1000000000, deadline % 1000000000};
  while (!has_passed(deadline) && clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) == EINTR) continue;
}

static void postpone(Deadline *deadline, uint64_t until) {
  uint64_t known = *deadline;
  while (known < until && !atomic_compare_exchange_weak(deadline, &known, until)) continue;
}

static void occupy(CUstream stream, uint64_t until) {
  postpone(&stream->idle_at, until);
  postpone(&stream->context->idle_at, until);
  postpone(&all_idle_at, until);
  if (stream->blocking) postpone(&stream->context->legacy_stream.idle_at, until);
}

void keep_busy(CUstream stream, uint64_t nanoseconds) {
  occupy(stream, (has_passed(stream->idle_at) ? now() : stream->idle_at) + nanoseconds);
}

CUresult resolve_stream(CUstream *stream) {
  static __thread struct Stream per_thread = {.blocking = true};
  if ((uintptr_t)*stream > (uintptr_t)PER_THREAD_STREAM) {
    if ((*stream)->destroyed) return CUDA_ERROR_INVALID_HANDLE;
    return (*stream)->context->alive ? (*stream)->context->fault : CUDA_ERROR_CONTEXT_IS_DESTROYED;
  }
  TRY(current_context(&per_thread.context));
  *stream = *stream == PER_THREAD_STREAM ? &per_thread : &per_thread.context->legacy_stream;
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  ENTER();
  CUcontext context;
  TRY(current_context(&context));
  *stream = calloc(1, sizeof **stream);
  (*stream)->context = context;
  (*stream)->blocking = !(flags & CU_STREAM_NON_BLOCKING);
  return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
  ENTER();
  if ((uintptr_t)stream <= (uintptr_t)PER_THREAD_STREAM) return CUDA_ERROR_INVALID_HANDLE;
  TRY(resolve_stream(&stream));
  stream->destroyed = true;
  return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream) {
  ENTER();
  TRY(resolve_stream(&stream));
  return has_passed(stream->idle_at) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

static CUresult synchronize(CUstream stream) {
  TRY(resolve_stream(&stream));
  wait_until(stream->idle_at);
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  ENTER();
  return synchronize(stream);
}

CUresult cuStreamSynchronize_ptsz(CUstream stream) {
  ENTER();
  return synchronize(stream ? stream : PER_THREAD_STREAM);
}

typedef struct {
  void (*function)(void *);
  void *data;
} Callback;

static void *run_callback(void *argument) {
  Callback *callback = argument;
  callback->function(callback->data);
  return NULL;
}

// The function runs on another thread, as a real driver's does, but has finished when this returns.
CUresult cuLaunchHostFunc(CUstream stream, void (*function)(void *), void *data) {
  ENTER();
  TRY(function ? synchronize(stream) : CUDA_ERROR_INVALID_VALUE);
  pthread_t thread;
  Callback callback = {function, data};
  if (pthread_create(&thread, NULL, run_callback, &callback)) return CUDA_ERROR_OUT_OF_MEMORY;
  pthread_join(thread, NULL);
  return CUDA_SUCCESS;
}

static CUresult check_event(CUevent event) {
  return event && !event->destroyed ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  ENTER();
  CUcontext context;
  TRY(current_context(&context));
  *event = calloc(1, sizeof **event);
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  ENTER();
  TRY(check_event(event));
  event->destroyed = true;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  ENTER();
  TRY(check_event(event));
  TRY(resolve_stream(&stream));
  atomic_store_explicit(&event->done_at, stream->idle_at, memory_order_relaxed);
  return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
  ENTER();
  TRY(check_event(event));
  return has_passed(event->done_at) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent event) {
  ENTER();
  TRY(check_event(event));
  wait_until(event->done_at);
  return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  ENTER();
  TRY(check_event(event));
  TRY(resolve_stream(&stream));
  occupy(stream, event->done_at);
  return CUDA_SUCCESS;
}
