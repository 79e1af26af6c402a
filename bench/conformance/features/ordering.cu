// Ways to order two streams other than an event's record and wait.
#include <atomic>

#include "features.h"

static CUresult launch_with(CUfunction f, CUstream s, CUlaunchAttribute attribute, unsigned shared_bytes = 0) {
  CUdeviceptr none = 0;
  void *arguments[] = {&none};
  CUlaunchConfig config = {1, 1, 1, 1, 1, 1, shared_bytes, s, &attribute, 1};
  return cuLaunchKernelEx(&config, f, arguments, nullptr);
}

static CUlaunchAttribute recording(CUlaunchAttributeID id, CUevent e) {
  CUlaunchAttribute attribute = {};
  attribute.id = id;
  (id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ? attribute.value.programmaticEvent.event
                                                : attribute.value.launchCompletionEvent.event) = e;
  return attribute;
}

static const CUlaunchAttributeID event_attributes[] = {CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT,
                                                       CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT};

CASE(legal_launch_event) {
  TwoStreams p;
  for (auto id : event_attributes) {
    auto e = event(CU_EVENT_DISABLE_TIMING);
    p.fill();
    SHOW(launch_with(p.touch, p.a, recording(id, e)));
    SHOW(cuStreamWaitEvent(p.b, e, 0));
    p.read();
    SHOW(p.arrived());
  }
}

CASE(faulty_launch_event_too_early) {
  TwoStreams p;
  auto e = event(CU_EVENT_DISABLE_TIMING);
  OK(launch_with(p.touch, p.a, recording(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT, e)));
  p.fill();
  SHOW(cuStreamWaitEvent(p.b, e, 0));
  p.read();
}

CASE(legal_launch_event_in_capture) {
  TwoStreams p;
  for (auto id : event_attributes) {
    auto e = event(CU_EVENT_DISABLE_TIMING), joined = event(CU_EVENT_DISABLE_TIMING);
    CUgraph graph;
    OK(cuStreamBeginCapture(p.a, CU_STREAM_CAPTURE_MODE_GLOBAL));
    SHOW(launch_with(p.touch, p.a, recording(id, e)));
    SHOW(cuStreamWaitEvent(p.b, e, 0));
    SHOW(launch(p.touch, 0, p.b));
    OK(cuEventRecord(joined, p.b));
    SHOW(cuStreamWaitEvent(p.a, joined, 0));
    SHOW(cuStreamEndCapture(p.a, &graph));
  }
}

CASE(launch_event_with_timing) {
  TwoStreams p;
  for (auto id : event_attributes) SHOW(launch_with(p.touch, p.a, recording(id, event())));
}

CASE(shared_memory_mode) {
  TwoStreams p;
  auto mode = [](CUsharedMemoryMode value) {
    CUlaunchAttribute attribute = {};
    attribute.id = CU_LAUNCH_ATTRIBUTE_SHARED_MEMORY_MODE;
    attribute.value.sharedMemoryMode = value;
    return attribute;
  };
  SHOW(launch_with(p.touch, p.a, mode(CU_SHARED_MEMORY_MODE_ALLOW_NON_PORTABLE), 1000));
  SHOW(launch_with(p.touch, p.a, mode(CU_SHARED_MEMORY_MODE_ALLOW_NON_PORTABLE), 100000));
  SHOW(launch_with(p.touch, p.a, mode(CU_SHARED_MEMORY_MODE_DEFAULT), 100000));
  OK(cuFuncSetAttribute(p.touch, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 100000));
  SHOW(launch_with(p.touch, p.a, mode(CU_SHARED_MEMORY_MODE_REQUIRE_PORTABLE), 100000));
}

static std::atomic<int> has_run;
static void announce(void *) { has_run = 1; }
static void await_announcement() {
  for (int tries = 0; tries < 20000 && !has_run.exchange(0); tries++) usleep(100);
}

CASE(legal_host_function) {
  TwoStreams p;
  p.fill();
  SHOW(cudaLaunchHostFunc(p.a, announce, nullptr));
  await_announcement();
  p.read();
  SHOW(p.arrived());
  if (!driver_has(13020)) return;
  p.fill();
  SHOW(cudaLaunchHostFunc_v2(p.a, announce, nullptr, CU_HOST_TASK_SPINWAIT));
  await_announcement();
  p.read();
}

CASE(legal_host_node) {
  TwoStreams p;
  CUgraph graph;
  OK(cuStreamBeginCapture(p.a, CU_STREAM_CAPTURE_MODE_GLOBAL));
  p.fill();
  SHOW(cuLaunchHostFunc(p.a, announce, nullptr));
  OK(cuStreamEndCapture(p.a, &graph));
  p.run(graph);
  await_announcement();
  p.read();
  SHOW(p.arrived());
  if (!driver_has(13020)) return;
  CUgraphNode nodes[2];
  size_t count = 2;
  OK(cuGraphGetNodes(graph, nodes, &count));
  CUgraphNodeParams read = {};
  SHOW(cuGraphNodeGetParams(nodes[1], &read));
  SHOW(read.host.fn == announce);
  cudaGraphNodeParams by_runtime = {};
  SHOW(cudaGraphNodeGetParams(nodes[1], &by_runtime));
  SHOW(by_runtime.host.fn == announce);
}

CASE(legal_polled_flag) {
  TwoStreams p;
  auto flag = (volatile int *)pinned();
  *flag = 0;
  p.fill();
  SHOW(cuStreamWriteValue32(p.a, (CUdeviceptr)flag, 1, 0));
  for (int tries = 0; tries < 20000 && !*flag; tries++) usleep(100);
  p.read();
  SHOW(p.arrived());
}

CASE(legal_context_wait) {
  TwoStreams p;
  auto e = event();
  OK(cuLaunchHostFunc(
      p.a, [](void *) { usleep(100000); }, nullptr));
  p.fill();
  OK(cuEventRecord(e, p.a));
  SHOW(cuCtxWaitEvent(p.context, e));
  SHOW(cuEventQuery(e));
  p.read();
  SHOW(p.arrived());
}

CASE(faulty_value_written_to_freed_memory) {
  TwoStreams p;
  auto beside_live = mem(), alone = mem(64 * MIB);
  OK(cuMemFree(beside_live));
  OK(cuMemFree(alone));
  SHOW(cuStreamWriteValue32(p.a, beside_live, 1, 0));
  SHOW(cuStreamWriteValue32(p.a, alone, 1, 0));
}

CASE(legal_atomic_reduction) {
  TwoStreams p;
  if (!driver_has(13020)) return;
  CUstreamBatchMemOpParams add = {};
  add.atomicReduction = {CU_STREAM_MEM_OP_ATOMIC_REDUCTION,
                         0,
                         CU_STREAM_ATOMIC_REDUCTION_OP_ADD,
                         CU_STREAM_ATOMIC_REDUCTION_UNSIGNED_32,
                         p.data,
                         1,
                         0};
  SHOW(cuStreamBatchMemOp(p.a, 1, &add, 0));
}
