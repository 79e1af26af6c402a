// Questions that random programs answer badly. `probe` lists the cases; `probe NAME` runs one in a process of its own.
#include "fixture.h"

namespace {

struct Exported {
  CUipcMemHandle memory, freed;
  CUipcEventHandle event;
};

CUgraphNode addAllocation(CUgraph graph, CUdeviceptr &address) {
  CUDA_MEM_ALLOC_NODE_PARAMS params = {};
  params.poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  params.poolProps.location = kDevice;
  params.bytesize = 4096;
  CUgraphNode node = make(cuGraphAddMemAllocNode, graph, nullptr, 0, &params);
  address = params.dptr;
  return node;
}

void importFrom(int pipe) {
  newContext();
  Exported exported;
  if (read(pipe, &exported, sizeof exported) != sizeof exported) return;
  CUdeviceptr first = 0, second = 0;
  CUevent event;
  CUipcMemHandle again;
  SHOW(cuIpcOpenMemHandle(&first, exported.freed, 1));
  SHOW(cuIpcOpenMemHandle(&first, exported.memory, 1));
  SHOW(cuIpcOpenMemHandle(&second, exported.memory, 1));
  SHOW(first == second);
  SHOW(cuMemsetD8(first, 0, 4096));
  SHOW(cuMemsetD8(first, 0, 4097));
  SHOW(cuCtxSynchronize());
  SHOW(cuIpcGetMemHandle(&again, first));
  SHOW(cuIpcCloseMemHandle(first + 256));
  SHOW(cuIpcCloseMemHandle(first));
  SHOW(cuMemcpyHtoD(first, host, 8));
  SHOW(cuIpcCloseMemHandle(first));
  SHOW(cuMemcpyHtoD(first, host, 8));
  SHOW(cuIpcCloseMemHandle(first));
  SHOW(cuIpcOpenMemHandle(&first, exported.memory, 1));
  SHOW(cuMemFree(first));
  SHOW(cuIpcCloseMemHandle(first));
  SHOW(cuIpcOpenEventHandle(&event, exported.event));
  SHOW(cuEventSynchronize(event));
  SHOW(cuEventDestroy(event));
}

}  // namespace

CASE(ipc) {
  int ends[2];
  if (pipe(ends)) return;
  if (fork() == 0) {
    close(ends[1]);
    return importFrom(ends[0]);
  }
  Fixture f;
  Exported exported;
  CUdeviceptr opened, large = make(cuMemAlloc, 2 * kGranule);
  SHOW(cuIpcGetMemHandle(&exported.memory, f.memory + 256));
  SHOW(cuIpcGetMemHandle(&exported.memory, make(cuMemAllocManaged, 4096, 1)));
  SHOW(cuIpcGetMemHandle(&exported.memory, make(cuMemAllocAsync, 4096, nullptr)));
  SHOW(cuIpcGetMemHandle(&exported.memory, CUdeviceptr(make(cuMemAllocHost, 4096))));
  SHOW(cuIpcGetMemHandle(&exported.memory, f.memory));
  SHOW(cuIpcOpenMemHandle(&opened, exported.memory, 1));
  SHOW(cuIpcCloseMemHandle(f.memory));
  SHOW(cuIpcGetMemHandle(&exported.freed, large));
  SHOW(cuMemFree(large));
  SHOW(cuIpcGetEventHandle(&exported.event, f.event));
  SHOW(cuIpcGetEventHandle(&exported.event, make(cuEventCreate, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING)));
  if (write(ends[1], &exported, sizeof exported) > 0) wait(nullptr);
}

CASE(graph_allocations) {
  Fixture f;
  CUdeviceptr address;
  CUgraph graph = make(cuGraphCreate, 0), freeing = make(cuGraphCreate, 0), other = make(cuGraphCreate, 0);
  CUgraphNode node, allocation = addAllocation(graph, address);
  CUgraphExec second, executable = make(cuGraphInstantiate, graph, 0);
  SHOW(cuGraphInstantiate(&second, graph, 0));
  SHOW(cuGraphDestroyNode(allocation));
  SHOW(cuGraphAddChildGraphNode(&node, other, nullptr, 0, graph));
  SHOW(cuMemFree(address));
  SHOW(cuGraphLaunch(executable, f.stream));
  SHOW(cuGraphLaunch(executable, f.stream));
  SHOW(cuMemsetD8Async(address, 0, 4096, f.stream));
  SHOW(cuMemsetD8Async(address, 0, 4097, f.stream));
  SHOW(cuMemFreeAsync(address, f.stream));
  SHOW(cuMemFreeAsync(address, f.stream));
  SHOW(cuGraphLaunch(executable, f.stream));
  SHOW(cuGraphAddMemFreeNode(&node, freeing, nullptr, 0, f.memory));
  SHOW(cuGraphAddMemFreeNode(&node, freeing, nullptr, 0, address));
  SHOW(cuGraphAddMemFreeNode(&node, freeing, nullptr, 0, address));
  SHOW(cuGraphAddMemFreeNode(&node, other, nullptr, 0, address));
  second = make(cuGraphInstantiate, freeing, 0);
  SHOW(cuGraphLaunch(second, f.stream));
  SHOW(cuGraphLaunch(second, f.stream));
  SHOW(cuGraphLaunch(executable, f.stream));
  SHOW(cuCtxSynchronize());
  SHOW(cuGraphExecDestroy(executable));
  SHOW(cuGraphDestroy(graph));
  SHOW(cuMemcpyHtoD(address, host, 8));
  SHOW(cuMemFree(address));
  SHOW(cuMemcpyHtoD(address, host, 8));
}

CASE(asynchronous_free_of_other_kinds) {
  Fixture f;
  CUdeviceptr managed = make(cuMemAllocManaged, 4096, 1), base;
  void *pinned = make(cuMemAllocHost, 4096);
  size_t size;
  for (CUdeviceptr address : {f.memory, managed, CUdeviceptr(pinned)}) {
    SHOW(cuMemFreeAsync(address, f.stream));
    SHOW(cuMemGetAddressRange(&base, &size, address));
    SHOW(cuCtxSynchronize());
    SHOW(cuMemGetAddressRange(&base, &size, address));
    SHOW(cuMemFreeAsync(address, f.stream));
    SHOW(cuCtxSynchronize());
  }
  SHOW(cuMemFree(managed));
  SHOW(cuMemFreeHost(pinned));
}

CASE(adjacent_mappings) {
  Fixture f;
  CUmemAllocationProp properties = physicalProperties();
  CUmemAccessDesc access = {kDevice, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUdeviceptr base = make(cuMemAddressReserve, 4 * kGranule, 0, 0, 0);
  auto small = make(cuMemCreate, kGranule, &properties, 0), large = make(cuMemCreate, 2 * kGranule, &properties, 0);
  SHOW(cuMemMap(base, 2 * kGranule, 0, small, 0));
  SHOW(cuMemMap(base + 3 * kGranule, 2 * kGranule, 0, large, 0));
  SHOW(cuMemMap(base, kGranule, 0, small, 0));
  SHOW(cuMemMap(base + kGranule, 2 * kGranule, 0, large, 0));
  SHOW(cuMemSetAccess(base, 4 * kGranule, &access, 1));
  SHOW(cuMemSetAccess(base, 2 * kGranule, &access, 1));
  SHOW(cuMemSetAccess(base, 3 * kGranule, &access, 1));
  SHOW(cuMemcpyHtoD(base + kGranule - 8, host, 16));
  SHOW(cuMemsetD8(base + kGranule - 8, 0, 16));
  SHOW(cuCtxSynchronize());
  SHOW(cuMemcpyHtoD(base + 3 * kGranule - 8, host, 16));
  SHOW(cuMemUnmap(base + kGranule, kGranule));
  SHOW(cuMemUnmap(base, 4 * kGranule));
  SHOW(cuMemUnmap(base, 3 * kGranule));
  SHOW(cuMemMap(base, kGranule, 0, large, 0));
  SHOW(cuMemcpyDtoH((void *)f.memory, f.memory + 256, 16));
  SHOW(cuMemcpyHtoD(f.memory, (void *)(f.memory + 256), 16));
}

CASE(destroy_capturing_streams) {
  Fixture f;
  CUstream branch = make(cuStreamCreate, 0);
  CUdeviceptr address;
  OK(cuStreamBeginCapture(f.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  OK(cuEventRecord(f.event, f.stream));
  OK(cuStreamWaitEvent(branch, f.event, 0));
  SHOW(cuStreamDestroy(branch));
  SHOW(endCapture(f.stream));
  OK(cuStreamBeginCapture(f.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  SHOW(cuStreamDestroy(f.stream));
  SHOW(cuMemAlloc(&address, 8));
  SHOW(cuCtxSynchronize());
}

int main(int argc, char **argv) {
  setvbuf(stdout, nullptr, _IONBF, 0);
  if (argc < 2) {
    for (const auto &entry : cases) puts(entry.first.c_str());
    return 0;
  }
  caseName = argv[1];
  if (!cases.count(caseName)) {
    fprintf(stderr, "probe: there is no case named %s\n", caseName);
    return 2;
  }
  inChild(cases[caseName]);
}
