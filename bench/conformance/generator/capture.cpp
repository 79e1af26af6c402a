// Stream capture. The other families supply the captured work, and most of the violations.
#include "actions.h"

namespace {

struct Capture : Object {
  StreamChoice origin;
  int thread;
  std::vector<std::shared_ptr<Stream>> streams;
};

LiveSet<Capture> captures(2);

CUstreamCaptureMode pickMode() { return CUstreamCaptureMode(below(3)); }

std::shared_ptr<Stream> findStream(CUstream handle) {
  return streams.pick([&](const Stream &stream) { return stream.handle == handle; });
}

void end(CUstream stream) {
  CUgraph graph = nullptr;
  if (CALL(cuStreamEndCapture, stream, &graph) && graph) addGraph(graph);
}

// The per-thread stream's handle names the capture's stream only on its own thread and in its own context.
bool isWithinReach(const Capture &capture) {
  if (capture.origin.handle != CU_STREAM_PER_THREAD) return findStream(capture.origin.handle) != nullptr;
  return capture.thread == threadNumber() && capture.origin.context == currentContext();
}

void makeWait(CUstream waiter, CUstream awaited, CUcontext context) {
  auto event = events.pickNear(context);
  if (event && CALL(cuEventRecord, event->handle, awaited)) CALL(cuStreamWaitEvent, waiter, event->handle, 0);
}

}  // namespace

std::shared_ptr<Stream> pickCaptureStream() {
  auto all = captures.all();
  if (all.empty()) return nullptr;
  const auto &members = all[below(all.size())]->streams;
  auto stream = members.empty() ? nullptr : members[below(members.size())];
  return stream && stream->alive && borrow(stream) ? stream : nullptr;
}

bool mayBeCapturing() { return episode.overlapping || !captures.all().empty(); }

void endCaptures() {
  for (const auto &capture : captures.all()) {
    runOn(capture->thread, [&] {
      if (!CALL(cuCtxPushCurrent, capture->origin.context)) return;
      end(capture->origin.handle);
      CALL(cuCtxPopCurrent, nullptr);
    });
    captures.forget(capture);
  }
  streams.releaseHolds();
}

ACTION(capture, beginCapture, 4) {
  if (captures.full() || (!captures.all().empty() && chance(70))) return;
  StreamChoice origin = pickStream();
  if (!CALL(cuStreamBeginCapture, origin.handle, misuse() && chance(10) ? CUstreamCaptureMode(3) : pickMode())) return;
  auto capture = captures.add(nullptr);
  capture->origin = origin;
  capture->thread = threadNumber();
  if (auto stream = findStream(origin.handle)) {
    stream->held = true;
    capture->streams.push_back(stream);
  }
}

ACTION(capture, endCapture, 8) {
  bool anyThread = misuse() && chance(30);
  auto capture = captures.pick([&](const Capture &c) { return anyThread || c.thread == threadNumber(); });
  if (!capture || !isWithinReach(*capture)) return;
  end(capture->origin.handle);
  if (!isCapturing(capture->origin.handle)) captures.forget(capture);
}

ACTION(capture, endAnyStream, 1) {
  if (misuse()) end(pickStream().handle);
}

ACTION(capture, forkCapture, 3) {
  auto capture = captures.pick();
  if (!capture || !isWithinReach(*capture)) return;
  auto branch = streams.pickNear(capture->origin.context);
  if (!branch) return;
  makeWait(branch->handle, capture->origin.handle, capture->origin.context);
  capture->streams.push_back(branch);
}

ACTION(capture, joinCapture, 3) {
  auto capture = captures.pick();
  auto branch = pickCaptureStream();
  if (capture && branch && isWithinReach(*capture)) makeWait(capture->origin.handle, branch->handle, branch->owner);
}

// Keeps captures busy with work that is right, or they would nearly all end empty or broken.
ACTION(capture, captureWork, 4) {
  auto stream = pickCaptureStream();
  if (stream) CALL(cuMemsetD8Async, pickSpan(Side::device, 64), 0, 64, stream->handle);
}

ACTION(capture, exchangeMode, 1) {
  CUstreamCaptureMode mode = chance(50) ? CU_STREAM_CAPTURE_MODE_GLOBAL : pickMode();
  CALL(cuThreadExchangeStreamCaptureMode, &mode);
}
