// Streams, events, modules and capture.
#include "cases.h"

CASE(stream_used_after_destroy) {
  ctx();
  auto s = stream();
  OK(cuStreamDestroy(s));
  SHOW(cuStreamSynchronize(s));
}

CASE(stream_handle_reused) {
  ctx();
  auto s = stream();
  OK(cuStreamDestroy(s));
  SHOW(stream() == s);
  SHOW(cuStreamDestroy(0));
}

CASE(event_used_after_destroy) {
  ctx();
  auto e = event();
  OK(cuEventDestroy(e));
  SHOW(cuEventRecord(e, 0));
  SHOW(cuEventDestroy(e));
}

CASE(event_never_recorded) {
  ctx();
  auto e = event(), f = event(CU_EVENT_DISABLE_TIMING);
  float ms;
  SHOW(cuEventQuery(e));
  SHOW(cuEventSynchronize(e));
  SHOW(cuStreamWaitEvent(0, e, 0));
  SHOW(cuEventElapsedTime(&ms, e, e));
  OK(cuEventRecord(f, 0));
  OK(cuCtxSynchronize());
  SHOW(cuEventElapsedTime(&ms, f, f));
}

CASE(kernel_after_unload) {
  ctx();
  auto m = module();
  auto f = kernel("touch", m);
  OK(cuModuleUnload(m));
  SHOW(launch(f, 0));
}

CASE(kernel_metadata) {
  ctx();
  auto f = kernel("touch");
  const char *n;
  size_t off, size;
  SHOW(cuFuncGetName(&n, f));
  SHOW(cuFuncGetParamInfo(f, 0, &off, &size));
  SHOW(size == 8);
  SHOW(cuFuncGetParamInfo(f, 1, &off, &size));
}

static CUstream capturing(CUstreamCaptureMode mode, unsigned flags = 0) {
  auto s = stream(flags);
  OK(cuStreamBeginCapture(s, mode));
  return s;
}

static CUresult end(CUstream s) {
  CUgraph g;
  return cuStreamEndCapture(s, &g);
}

CASE(capture_then_alloc) {
  ctx();
  auto s = capturing(CU_STREAM_CAPTURE_MODE_GLOBAL);
  CUdeviceptr p;
  SHOW(cuMemAlloc(&p, 8));
  SHOW(cuMemAllocAsync(&p, 8, s));
  SHOW(end(s));
}

CASE(capture_relaxed_then_alloc) {
  ctx();
  auto s = capturing(CU_STREAM_CAPTURE_MODE_RELAXED);
  CUdeviceptr p;
  SHOW(cuMemAlloc(&p, 8));
  SHOW(cuMemFree(p));
  SHOW(end(s));
}

CASE(capture_global_other_thread_frees) {
  auto c = ctx();
  auto p = mem();
  auto s = capturing(CU_STREAM_CAPTURE_MODE_GLOBAL);
  other_thread([&] {
    OK(cuCtxSetCurrent(c));
    SHOW(cuMemFree(p));
  });
  SHOW(end(s));
}

CASE(capture_local_other_thread_frees) {
  auto c = ctx();
  auto p = mem();
  auto s = capturing(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  other_thread([&] {
    OK(cuCtxSetCurrent(c));
    SHOW(cuMemFree(p));
  });
  SHOW(end(s));
}

CASE(capture_then_sync) {
  ctx();
  auto s = capturing(CU_STREAM_CAPTURE_MODE_RELAXED);
  SHOW(cuStreamSynchronize(s));
  SHOW(end(s));
}

CASE(capture_then_legacy_stream) {
  ctx();
  auto p = mem();
  auto s = capturing(CU_STREAM_CAPTURE_MODE_RELAXED);
  SHOW(cuMemsetD8Async(p, 0, 8, 0));
  SHOW(end(s));
  s = capturing(CU_STREAM_CAPTURE_MODE_RELAXED, CU_STREAM_NON_BLOCKING);
  SHOW(cuMemsetD8Async(p, 0, 8, 0));
  SHOW(end(s));
}

CASE(capture_unjoined) {
  ctx();
  auto p = mem();
  auto t = stream();
  auto e = event();
  auto s = capturing(CU_STREAM_CAPTURE_MODE_GLOBAL);
  OK(cuEventRecord(e, s));
  OK(cuStreamWaitEvent(t, e, 0));
  OK(cuMemsetD8Async(p, 0, 8, t));
  SHOW(end(s));
}

CASE(capture_and_metadata_queries) {
  ctx();
  auto p = mem();
  auto f = kernel("touch");
  auto s = capturing(CU_STREAM_CAPTURE_MODE_GLOBAL);
  const char *n;
  size_t a, b;
  CUcontext c;
  CUdeviceptr base;
  SHOW(cuFuncGetName(&n, f));
  SHOW(cuFuncGetParamInfo(f, 0, &a, &b));
  SHOW(cuFuncGetParamInfo(f, 1, &a, &b));
  SHOW(cuPointerGetAttribute(&c, CU_POINTER_ATTRIBUTE_CONTEXT, p));
  SHOW(cuMemGetAddressRange(&base, &a, p));
  SHOW(cuStreamGetCtx(s, &c));
  SHOW(end(s));
}

CASE(graph_uses_freed_memory) {
  ctx();
  auto f = kernel("touch");
  auto keep = mem(), p = mem();
  (void)keep;
  auto s = capturing(CU_STREAM_CAPTURE_MODE_GLOBAL);
  OK(launch(f, p, s));
  CUgraph g;
  CUgraphExec x;
  OK(cuStreamEndCapture(s, &g));
  OK(cuGraphInstantiate(&x, g, 0));
  OK(cuMemFree(p));
  SHOW(cuGraphLaunch(x, s));
  SHOW(cuCtxSynchronize());
}
