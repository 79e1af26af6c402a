// Streams, events and host functions.
#include "actions.h"

namespace {

void CUDA_CB ignoreStatus(CUstream, CUresult, void *) {}

void createStream(unsigned flags) {
  CUstream handle;
  if (chance(70) ? CALL(cuStreamCreate, &handle, flags) : CALL(cuStreamCreateWithPriority, &handle, flags, -1)) {
    streams.add(currentContext())->handle = handle;
  }
}

void createEvent(unsigned flags) {
  CUevent handle;
  if (CALL(cuEventCreate, &handle, flags)) events.add(currentContext())->handle = handle;
}

}  // namespace

void CUDA_CB doNothing(void *) {}

StreamChoice pickStream() {
  CUcontext context = currentContext();
  auto stream = chance(35) ? pickCaptureStream() : nullptr;
  if (!stream && chance(80)) stream = streams.pickNear(context);
  if (stream) return {stream->handle, stream->owner};
  return {oneOf<CUstream>({nullptr, nullptr, CU_STREAM_LEGACY, CU_STREAM_PER_THREAD}), context};
}

bool isCapturing(CUstream stream) {
  CUstreamCaptureStatus status;
  return CALL(cuStreamIsCapturing, stream, &status) && status != CU_STREAM_CAPTURE_STATUS_NONE;
}

void stockStreams() {
  if (!streams.full()) createStream(below(2));
  if (!events.full()) createEvent(0);
}

ACTION(streams, makeStream, 2) {
  if (!streams.full()) createStream(misuse() ? 8 : below(2));
}

ACTION(streams, destroyStream, 1) {
  if (misuse()) {
    CALL(cuStreamDestroy, oneOf<CUstream>({nullptr, CU_STREAM_LEGACY, CU_STREAM_PER_THREAD}));
    return;
  }
  auto stream = streams.pickIdle();
  if (stream && !isCapturing(stream->handle) && CALL(cuStreamDestroy, stream->handle)) streams.forget(stream);
}

ACTION(streams, makeEvent, 2) {
  if (!events.full()) createEvent(misuse() ? oneOf({4, 64}) : oneOf({0, 0, 1, 2}));
}

ACTION(streams, destroyEvent, 1) {
  auto event = events.pickIdle();
  if (event && CALL(cuEventDestroy, event->handle)) events.forget(event);
}

ACTION(streams, record, 6) {
  StreamChoice stream = pickStream();
  auto event = events.pickNear(stream.context);
  if (!event) return;
  if (chance(85)) {
    CALL(cuEventRecord, event->handle, stream.handle);
  } else {
    event->held = true;
    CALL(cuEventRecordWithFlags, event->handle, stream.handle, below(2));
  }
}

ACTION(streams, waitForEvent, 4) {
  auto event = events.pick();
  if (!event) return;
  bool external = chance(10);
  event->held |= external;
  CALL(cuStreamWaitEvent, pickStream().handle, event->handle, external);
}

ACTION(streams, awaitStream, 2) {
  chance(50) ? CALL(cuStreamSynchronize, pickStream().handle) : CALL(cuStreamQuery, pickStream().handle);
}

ACTION(streams, awaitEvent, 2) {
  // Driver 595 has crashed on this during a capture, in a thread with no context.
  auto event = hasLiveContext() || !mayBeCapturing() ? events.pick() : nullptr;
  if (event) chance(50) ? CALL(cuEventSynchronize, event->handle) : CALL(cuEventQuery, event->handle);
}

ACTION(streams, measure, 1) {
  float milliseconds;
  auto start = events.pick();
  auto end = start ? events.pickNear(start->owner) : nullptr;
  if (end) CALL(cuEventElapsedTime, &milliseconds, start->handle, end->handle);
}

ACTION(streams, callHost, 1) {
  CUstream stream = pickStream().handle;
  // Once driver 595 has refused a callback on a capturing stream, other threads' calls hang.
  if (chance(70) || mayBeCapturing()) {
    CALL(cuLaunchHostFunc, stream, doNothing, nullptr);
  } else {
    CALL(cuStreamAddCallback, stream, ignoreStatus, nullptr, misuse());
  }
}
