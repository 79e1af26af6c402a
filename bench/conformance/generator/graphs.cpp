// Graphs built node by node or captured, and their instantiation, update and launch.
#include "actions.h"

namespace {

constexpr size_t kMostNodes = 8;

struct Node {
  CUgraphNode handle;
  CUgraphNodeType type;
};

struct Graph : Handle<CUgraph> {
  std::vector<Node> nodes;
};

struct Executable : Handle<CUgraphExec> {
  std::shared_ptr<Graph> source;
};

LiveSet<Graph> graphs(4);
LiveSet<Executable> executables(4);

// Calls `add` with the arguments that every cuGraphAdd*Node function begins with.
template <class Add>
void addNode(CUgraphNodeType type, Add add) {
  auto graph = graphs.pick([](const Graph &candidate) { return candidate.nodes.size() < kMostNodes; });
  if (!graph) return;
  CUgraphNode node, after = graph->nodes.empty() || chance(30) ? nullptr : graph->nodes.back().handle;
  if (add(&node, graph->handle, after ? &after : nullptr, after ? 1 : 0)) graph->nodes.push_back({node, type});
}

#define ADD_NODE(type, function, ...)                                                                          \
  addNode(CU_GRAPH_NODE_TYPE_##type, [&](CUgraphNode *node, CUgraph graph, CUgraphNode *after, size_t count) { \
    return CALL(function, node, graph, after, count, ##__VA_ARGS__);                                           \
  })

CUDA_MEMSET_NODE_PARAMS pickMemset() {
  unsigned element = misuse() && chance(30) ? 3 : oneOf({1, 2, 4});
  size_t width = 16, height = oneOf({1, 1, 4}), pitch = 128;
  return {pickSpan(Side::device, pitch * (height - 1) + width * element), pitch, 0, element, width, height};
}

// Sets a node's parameters in its graph or, given one, in an executable graph. Drivers crash if the thread has no
// context, or if the node is of another type.
void setParameters(const Graph &graph, CUgraphExec executable) {
  if (graph.nodes.empty() || !hasLiveContext()) return;
  Node node = graph.nodes[below(graph.nodes.size())];
  CUcontext context = currentContext();
  Launch launch;
  if (node.type == CU_GRAPH_NODE_TYPE_KERNEL && pickLaunch(launch, context)) {
    executable ? CALL(cuGraphExecKernelNodeSetParams, executable, node.handle, &launch.params)
               : CALL(cuGraphKernelNodeSetParams, node.handle, &launch.params);
  } else if (node.type == CU_GRAPH_NODE_TYPE_MEMSET) {
    auto params = pickMemset();
    executable ? CALL(cuGraphExecMemsetNodeSetParams, executable, node.handle, &params, anyContext())
               : CALL(cuGraphMemsetNodeSetParams, node.handle, &params);
  } else if (node.type == CU_GRAPH_NODE_TYPE_MEMCPY) {
    auto params = pickCopy3D();
    executable ? CALL(cuGraphExecMemcpyNodeSetParams, executable, node.handle, &params, anyContext())
               : CALL(cuGraphMemcpyNodeSetParams, node.handle, &params);
  }
}

}  // namespace

void addGraph(CUgraph graph) { graphs.add(nullptr)->handle = graph; }

void destroyGraphs() {
  for (const auto &executable : executables.all()) {
    CALL(cuGraphExecDestroy, executable->handle);
    executables.forget(executable);
  }
  for (const auto &graph : graphs.all()) {
    CALL(cuGraphDestroy, graph->handle);
    graphs.forget(graph);
  }
}

ACTION(graphs, createGraph, 3) {
  CUgraph graph;
  if (!graphs.full() && CALL(cuGraphCreate, &graph, misuse() && chance(30))) addGraph(graph);
}

ACTION(graphs, cloneGraph, 1) {
  CUgraph clone;
  auto graph = graphs.pick();
  if (graph && !graphs.full() && CALL(cuGraphClone, &clone, graph->handle)) addGraph(clone);
}

ACTION(graphs, destroyGraph, 1) {
  auto graph = graphs.pick();
  if (graph && CALL(cuGraphDestroy, graph->handle)) graphs.forget(graph);
}

ACTION(graphs, addKernelNode, 4) {
  Launch launch;
  // Drivers crash if the thread has no context.
  if (hasLiveContext() && pickLaunch(launch, currentContext())) ADD_NODE(KERNEL, cuGraphAddKernelNode, &launch.params);
}

ACTION(graphs, addMemsetNode, 3) {
  auto params = pickMemset();
  ADD_NODE(MEMSET, cuGraphAddMemsetNode, &params, anyContext());
}

ACTION(graphs, addMemcpyNode, 2) {
  auto params = pickCopy3D();
  ADD_NODE(MEMCPY, cuGraphAddMemcpyNode, &params, anyContext());
}

ACTION(graphs, addPlainNode, 1) {
  CUDA_HOST_NODE_PARAMS params = {doNothing, nullptr};
  chance(50) ? ADD_NODE(HOST, cuGraphAddHostNode, &params) : ADD_NODE(EMPTY, cuGraphAddEmptyNode);
}

ACTION(graphs, addEventNode, 1) {
  auto event = events.pick();
  if (!event) return;
  event->held = true;
  chance(50) ? ADD_NODE(EVENT_RECORD, cuGraphAddEventRecordNode, event->handle)
             : ADD_NODE(WAIT_EVENT, cuGraphAddEventWaitNode, event->handle);
}

ACTION(graphs, addChildNode, 1) {
  auto child = chance(50) ? graphs.pick() : nullptr;
  if (!child) return;
  addNode(CU_GRAPH_NODE_TYPE_GRAPH, [&](CUgraphNode *node, CUgraph graph, CUgraphNode *after, size_t count) {
    return graph != child->handle && CALL(cuGraphAddChildGraphNode, node, graph, after, count, child->handle);
  });
}

ACTION(graphs, addMemoryNode, 2) {
  if (!episode.graphMemory) return;
  Memory kind = misuse() ? Memory::plain : Memory::graph;
  if (auto buffer = chance(50) ? buffers.pick([&](const Buffer &b) { return b.kind == kind; }) : nullptr) {
    ADD_NODE(MEM_FREE, cuGraphAddMemFreeNode, buffer->base);
    return;
  }
  CUDA_MEM_ALLOC_NODE_PARAMS params = {};
  params.poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  params.poolProps.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  params.bytesize = 4096;
  ADD_NODE(MEM_ALLOC, cuGraphAddMemAllocNode, &params);
  addBuffer(Memory::graph, params.dptr, params.bytesize, nullptr);
}

ACTION(graphs, destroyNode, 1) {
  auto graph = graphs.pick([](const Graph &candidate) { return !candidate.nodes.empty(); });
  if (graph && chance(50) && CALL(cuGraphDestroyNode, graph->nodes.back().handle)) graph->nodes.pop_back();
}

ACTION(graphs, changeNode, 2) {
  if (auto graph = graphs.pick()) setParameters(*graph, nullptr);
}

ACTION(graphs, instantiate, 3) {
  CUgraphExec handle;
  auto graph = graphs.pick();
  unsigned flags = chance(20) ? CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH : 0;
  if (!graph || executables.full() || !CALL(cuGraphInstantiate, &handle, graph->handle, flags)) return;
  auto executable = executables.add(nullptr);
  executable->handle = handle;
  executable->source = graph;
}

ACTION(graphs, destroyExecutable, 2) {
  auto executable = executables.pick();
  if (executable && CALL(cuGraphExecDestroy, executable->handle)) executables.forget(executable);
}

ACTION(graphs, launchGraph, 5) {
  auto executable = executables.pick();
  if (!executable) return;
  CUstream stream = pickStream().handle;
  chance(90) ? CALL(cuGraphLaunch, executable->handle, stream) : CALL(cuGraphUpload, executable->handle, stream);
}

ACTION(graphs, changeExecutableNode, 2) {
  auto executable = executables.pick();
  if (executable && executable->source->alive && borrow(executable->source)) {
    setParameters(*executable->source, executable->handle);
  }
}

ACTION(graphs, updateExecutable, 1) {
  auto executable = executables.pick();
  if (!executable) return;
  auto graph = misuse() ? graphs.pick() : executable->source;
  CUgraphExecUpdateResultInfo info;
  if (graph && graph->alive && borrow(graph)) CALL(cuGraphExecUpdate, executable->handle, graph->handle, &info);
}
