// Programs that use one feature each, to learn what drivers do with it. They need the headers of CUDA 13.2, and run on
// older drivers too. A case is named `legal_` or `faulty_` after what the documentation says of it; any other only
// asks.
#pragma once

#include "../results/cases.h"

constexpr size_t MIB = 1 << 20;

inline bool driver_has(int wanted) {
  int version = 0;
  OK(cuDriverGetVersion(&version));
  return version >= wanted;
}
inline CUcontext primary() {
  CUcontext c;
  OK(cuInit(0));
  OK(cuDevicePrimaryCtxRetain(&c, 0));
  OK(cuCtxSetCurrent(c));
  return c;
}
inline CUmemLocation location(CUmemLocationType type, int id = 0) {
  CUmemLocation made = {};
  made.type = type;
  made.id = id;
  return made;
}

// One buffer, which stream `a` fills and stream `b` reads.
struct TwoStreams {
  CUcontext context = primary();
  CUfunction touch = kernel("touch");
  CUdeviceptr data = mem();
  void *result = pinned();
  CUstream a = stream(CU_STREAM_NON_BLOCKING), b = stream(CU_STREAM_NON_BLOCKING);

  TwoStreams() {
    OK(launch(touch, 0, a));
    OK(cuCtxSynchronize());
  }
  ~TwoStreams() { OK(cuCtxSynchronize()); }
  void fill() { OK(cuMemsetD8Async(data, 7, 4096, a)); }
  void read() { OK(cuMemcpyDtoHAsync(result, data, 4096, b)); }
  bool arrived() {
    OK(cuStreamSynchronize(b));
    return *(char *)result == 7;
  }
  void run(CUgraph graph) {
    CUgraphExec exec;
    OK(cuGraphInstantiateWithFlags(&exec, graph, 0));
    OK(cuGraphLaunch(exec, a));
  }
};
