// Handles that come and go with something else.
#include "features.h"

static CUgreenCtx green() {
  CUdevResource all = {}, part = {};
  CUdevResourceDesc description;
  CUgreenCtx made;
  unsigned groups = 1;
  primary();
  OK(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
  OK(cuDevSmResourceSplitByCount(&part, &groups, &all, nullptr, 0, 8));
  OK(cuDevResourceGenerateDesc(&description, &part, 1));
  OK(cuGreenCtxCreate(&made, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  return made;
}

static CUstream orphan_stream() {
  auto g = green();
  CUstream s;
  OK(cuGreenCtxStreamCreate(&s, g, CU_STREAM_NON_BLOCKING, 0));
  OK(cuGreenCtxDestroy(g));
  return s;
}

CASE(green_stream_destroyed_late) {
  auto s = orphan_stream();
  SHOW(cuStreamDestroy(s));
}

CASE(faulty_green_stream_used_late) {
  auto s = orphan_stream();
  auto p = mem();
  SHOW(cuStreamSynchronize(s));
  SHOW(cuMemsetD8Async(p, 0, 16, s));
  SHOW(cuEventRecord(event(), s));
}

CASE(legal_execution_context) {
  void *p;
  OK(cudaMalloc(&p, 4096));
  if (!driver_has(13020)) return;
  cudaDevResource all = {}, part = {};
  cudaDevResourceDesc_t description;
  cudaExecutionContext_t context;
  cudaStream_t s;
  unsigned groups = 1;
  OK(cudaDeviceGetDevResource(0, &all, cudaDevResourceTypeSm));
  OK(cudaDevSmResourceSplitByCount(&part, &groups, &all, nullptr, 0, 8));
  OK(cudaDevResourceGenerateDesc(&description, &part, 1));
  OK(cudaGreenCtxCreate(&context, description, 0, 0));
  OK(cudaExecutionCtxStreamCreate(&s, context, cudaStreamDefault, 0));
  SHOW(cudaMemsetAsync(p, 0, 4096, s));
  SHOW(cudaExecutionCtxSynchronize(context));
  SHOW(cudaMemset(p, 0, 4096));
  OK(cudaDeviceSynchronize());
  SHOW(cudaExecutionCtxDestroy(context));
  SHOW(cudaStreamDestroy(s));
}

CASE(legal_conditional_bodies) {
  TwoStreams p;
  bool reused = false;
  for (unsigned size : {1, 2, 4}) {
    CUgraph graph, destroyed[8];
    OK(cuGraphCreate(&graph, 0));
    for (auto &each : destroyed) OK(cuGraphCreate(&each, 0));
    for (auto each : destroyed) OK(cuGraphDestroy(each));
    CUgraphNodeParams params = {};
    params.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
    params.conditional.type = size > 2 ? CU_GRAPH_COND_TYPE_SWITCH : CU_GRAPH_COND_TYPE_IF;
    params.conditional.size = size;
    params.conditional.ctx = p.context;
    OK(cuGraphConditionalHandleCreate(&params.conditional.handle, graph, p.context, 1, CU_GRAPH_COND_ASSIGN_DEFAULT));
    CUgraphNode node;
    SHOW(cuGraphAddNode(&node, graph, nullptr, nullptr, 0, &params));
    for (unsigned i = 0; i < size; i++) {
      CUgraph body = params.conditional.phGraph_out[i];
      for (auto each : destroyed) reused |= each == body;
      OK(cuStreamBeginCaptureToGraph(p.b, body, nullptr, nullptr, 0, CU_STREAM_CAPTURE_MODE_GLOBAL));
      OK(launch(p.touch, p.data, p.b));
      OK(cuStreamEndCapture(p.b, &body));
    }
    p.run(graph);
    OK(cuStreamSynchronize(p.a));
    SHOW(cuGraphDestroy(graph));
  }
  SHOW(reused);
}
