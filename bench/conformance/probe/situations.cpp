// Makes the same legal calls in each unusual situation. Prints: situation, call, result, and for a capture how it
// ended.
#include <vector>

#include "fixture.h"

namespace {

struct Objects : Fixture {
  CUdeviceptr spare = make(cuMemAlloc, 4096), managed = make(cuMemAllocManaged, 4096, 1);
  CUdeviceptr pooled = make(cuMemAllocAsync, 4096, stream), pooled2 = make(cuMemAllocAsync, 4096, stream);
  void *pinned = make(cuMemAllocHost, 4096), *sparePinned = make(cuMemAllocHost, 4096);
  CUstream spareStream = make(cuStreamCreate, 0);
  CUevent spareEvent = make(cuEventCreate, 0);
  CUmodule spareModule = make(cuModuleLoadData, kSource);
  CUlibrary library = make(cuLibraryLoadData, kSource, nullptr, nullptr, 0, nullptr, nullptr, 0);
  CUkernel kernel = make(cuLibraryGetKernel, library, "touch");
  CUDA_ARRAY_DESCRIPTOR shape = {64, 0, CU_AD_FORMAT_UNSIGNED_INT8, 1};
  CUarray array = make(cuArrayCreate, &shape);
  CUgraph graph = make(cuGraphCreate, 0);
  CUgraphExec executable = make(cuGraphInstantiate, graph, 0);
  CUmemAllocationProp physical = physicalProperties();
  CUmemGenericAllocationHandle handle = make(cuMemCreate, kGranule, &physical, 0);
  CUdeviceptr reserved = make(cuMemAddressReserve, kGranule, 0, 0, 0);
  CUmemAccessDesc access = {kDevice, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemPoolProps poolProperties = {CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, kDevice, nullptr, 0, 0, {}};
  CUmemoryPool pool = make(cuMemPoolCreate, &poolProperties);

  Objects() {
    OK(cuMemHostRegister(host + 8192, 4096, 0));
    OK(cuEventRecord(event, stream));
    OK(cuCtxSynchronize());
  }
};

// Room for any output.
template <class T>
T *out() {
  static T value;
  return &value;
}

struct Probe {
  const char *text;
  CUresult (*call)(Objects &);
};

#define PROBE(...)                                                         \
  {                                                                        \
#__VA_ARGS__, []([[maybe_unused]] Objects & o) { return __VA_ARGS__; } \
  }

const std::vector<Probe> probes = {
    PROBE(cuInit(0)),
    PROBE(cuDriverGetVersion(out<int>())),
    PROBE(cuDeviceGetCount(out<int>())),
    PROBE(cuDeviceGetAttribute(out<int>(), CU_DEVICE_ATTRIBUTE_WARP_SIZE, 0)),
    PROBE(cuDevicePrimaryCtxGetState(0, out<unsigned>(), out<int>())),
    PROBE(cuDevicePrimaryCtxSetFlags(0, 0)),
    PROBE(cuCtxGetCurrent(out<CUcontext>())),
    PROBE(cuCtxGetDevice(out<CUdevice>())),
    PROBE(cuCtxGetLimit(out<size_t>(), CU_LIMIT_STACK_SIZE)),
    PROBE(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 1024)),
    PROBE(cuCtxSetCacheConfig(CU_FUNC_CACHE_PREFER_NONE)),
    PROBE(cuCtxSynchronize()),
    PROBE(cuMemGetInfo(out<size_t>(), out<size_t>())),
    PROBE(cuMemGetAddressRange(out<CUdeviceptr>(), out<size_t>(), o.memory)),
    PROBE(cuPointerGetAttribute(out<CUcontext>(), CU_POINTER_ATTRIBUTE_CONTEXT, o.memory)),
    PROBE(cuMemHostGetDevicePointer(out<CUdeviceptr>(), o.pinned, 0)),
    PROBE(cuIpcGetMemHandle(out<CUipcMemHandle>(), o.memory)),
    PROBE(cuMemAlloc(out<CUdeviceptr>(), 8)),
    PROBE(cuMemAlloc(out<CUdeviceptr>(), 0)),
    PROBE(cuMemAllocPitch(out<CUdeviceptr>(), out<size_t>(), 8, 8, 4)),
    PROBE(cuMemAllocManaged(out<CUdeviceptr>(), 8, 1)),
    PROBE(cuMemAllocHost(out<void *>(), 8)),
    PROBE(cuMemHostAlloc(out<void *>(), 8, 0)),
    PROBE(cuMemHostRegister(host + 16384, 4096, 0)),
    PROBE(cuMemAllocAsync(out<CUdeviceptr>(), 8, o.stream)),
    PROBE(cuMemAllocFromPoolAsync(out<CUdeviceptr>(), 8, o.pool, o.stream)),
    PROBE(cuMemPoolCreate(out<CUmemoryPool>(), &o.poolProperties)),
    PROBE(cuMemPoolTrimTo(o.pool, 0)),
    PROBE(cuMemPoolSetAccess(o.pool, &o.access, 1)),
    PROBE(cuArrayCreate(out<CUarray>(), &o.shape)),
    PROBE(cuMemCreate(out<CUmemGenericAllocationHandle>(), kGranule, &o.physical, 0)),
    PROBE(cuMemAddressReserve(out<CUdeviceptr>(), kGranule, 0, 0, 0)),
    PROBE(cuMemMap(o.reserved, kGranule, 0, o.handle, 0)),
    PROBE(cuMemSetAccess(o.reserved, kGranule, &o.access, 1)),
    PROBE(cuMemUnmap(o.reserved, kGranule)),
    PROBE(cuMemRelease(o.handle)),
    PROBE(cuMemAddressFree(o.reserved, kGranule)),
    PROBE(cuMemcpyHtoD(o.memory, host, 8)),
    PROBE(cuMemcpyHtoD(o.memory, host, 0)),
    PROBE(cuMemcpyDtoH(host, o.memory, 8)),
    PROBE(cuMemcpyDtoD(o.memory, o.spare, 8)),
    PROBE(cuMemsetD8(o.memory, 0, 8)),
    PROBE(cuMemcpyHtoDAsync(o.memory, host, 8, o.stream)),
    PROBE(cuMemcpyDtoHAsync(host, o.memory, 8, o.stream)),
    PROBE(cuMemcpyDtoHAsync(o.pinned, o.memory, 8, o.stream)),
    PROBE(cuMemsetD8Async(o.memory, 0, 8, o.stream)),
    PROBE(cuMemPrefetchAsync(o.managed, 8, kDevice, 0, o.stream)),
    PROBE(cuMemAdvise(o.managed, 8, CU_MEM_ADVISE_SET_READ_MOSTLY, kDevice)),
    PROBE(cuStreamAttachMemAsync(o.stream, o.managed, 0, CU_MEM_ATTACH_GLOBAL)),
    PROBE(cuStreamWriteValue32(o.stream, o.memory, 0, 0)),
    PROBE(cuStreamCreate(out<CUstream>(), 0)),
    PROBE(cuStreamGetFlags(o.stream, out<unsigned>())),
    PROBE(cuStreamIsCapturing(o.stream, out<CUstreamCaptureStatus>())),
    PROBE(cuStreamQuery(o.stream)),
    PROBE(cuStreamSynchronize(o.stream)),
    PROBE(cuStreamSynchronize(nullptr)),
    PROBE(cuEventCreate(out<CUevent>(), 0)),
    PROBE(cuEventQuery(o.event)),
    PROBE(cuEventQuery(o.spareEvent)),
    PROBE(cuEventSynchronize(o.event)),
    PROBE(cuEventElapsedTime(out<float>(), o.event, o.event)),
    PROBE(cuStreamWaitEvent(o.stream, o.event, 0)),
    PROBE(cuEventRecord(o.event, o.stream)),
    PROBE(cuLaunchHostFunc(o.stream, doNothing, nullptr)),
    PROBE(cuModuleLoadData(out<CUmodule>(), kSource)),
    PROBE(cuModuleGetFunction(out<CUfunction>(), o.spareModule, "touch")),
    PROBE(cuModuleGetGlobal(out<CUdeviceptr>(), out<size_t>(), o.module, "table")),
    PROBE(cuLibraryLoadData(out<CUlibrary>(), kSource, nullptr, nullptr, 0, nullptr, nullptr, 0)),
    PROBE(cuLibraryGetKernel(out<CUkernel>(), o.library, "touch")),
    PROBE(cuKernelGetFunction(out<CUfunction>(), o.kernel)),
    PROBE(cuFuncSetAttribute(o.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1024)),
    PROBE(launch(o.function, 0, o.stream)),
    PROBE(launch(CUfunction(o.kernel), 0, o.stream)),
    PROBE(cuGraphCreate(out<CUgraph>(), 0)),
    PROBE(cuGraphAddEmptyNode(out<CUgraphNode>(), o.graph, nullptr, 0)),
    PROBE(cuGraphInstantiate(out<CUgraphExec>(), o.graph, 0)),
    PROBE(cuGraphUpload(o.executable, o.stream)),
    PROBE(cuGraphLaunch(o.executable, o.stream)),
    PROBE(cuDeviceGraphMemTrim(0)),
    PROBE(cuGraphExecDestroy(o.executable)),
    PROBE(cuGraphDestroy(o.graph)),
    PROBE(cuMemFree(0)),
    PROBE(cuMemFreeHost(nullptr)),
    PROBE(cuMemFree(o.spare)),
    PROBE(cuMemFree(o.pooled)),
    PROBE(cuMemFreeAsync(o.pooled2, o.stream)),
    PROBE(cuMemFreeHost(o.sparePinned)),
    PROBE(cuMemHostUnregister(host + 8192)),
    PROBE(cuMemPoolDestroy(o.pool)),
    PROBE(cuArrayDestroy(o.array)),
    PROBE(cuEventDestroy(o.spareEvent)),
    PROBE(cuStreamDestroy(o.spareStream)),
    PROBE(cuModuleUnload(o.spareModule)),
    PROBE(cuLibraryUnload(o.library)),
    PROBE(cuThreadExchangeStreamCaptureMode(out<CUstreamCaptureMode>())),
    PROBE(cuCtxPushCurrent(o.context)),
    PROBE(cuCtxPopCurrent(nullptr)),
    PROBE(cuCtxSetCurrent(o.context)),
    PROBE(cuDevicePrimaryCtxRetain(out<CUcontext>(), 0)),
    PROBE(cuDevicePrimaryCtxReset(0)),
    PROBE(cuDevicePrimaryCtxRelease(0)),
};

void probeAll(Objects &objects) {
  for (const Probe &probe : probes) {
    printf("%s\t%s\t", caseName, probe.text);
    printf("%d\n", probe.call(objects));
  }
}

// Each call gets a capture of its own, on another stream or on the one that the calls name.
void probeDuringCapture(CUstreamCaptureMode mode, bool onOwnStream) {
  Objects objects;
  CUstream captured = onOwnStream ? objects.stream : make(cuStreamCreate, CU_STREAM_NON_BLOCKING);
  for (const Probe &probe : probes) {
    OK(cuStreamBeginCapture(captured, mode));
    printf("%s\t%s\t", caseName, probe.text);
    printf("%d", probe.call(objects));
    printf(" then %d\n", endCapture(captured));
  }
}

}  // namespace

CASE(ordinary) {
  Objects objects;
  probeAll(objects);
}

CASE(global_capture) { probeDuringCapture(CU_STREAM_CAPTURE_MODE_GLOBAL, false); }

CASE(relaxed_capture) { probeDuringCapture(CU_STREAM_CAPTURE_MODE_RELAXED, false); }

CASE(captured_stream) { probeDuringCapture(CU_STREAM_CAPTURE_MODE_RELAXED, true); }

CASE(no_context) {
  Objects objects;
  std::thread([&] { probeAll(objects); }).join();
}

CASE(destroyed_context) {
  Objects objects;
  CUcontext doomed = newContext();
  std::thread([&] { OK(cuCtxDestroy(doomed)); }).join();
  probeAll(objects);
}

CASE(after_fault) {
  Objects objects;
  OK(launch(objects.function, 16, nullptr));
  SHOW(cuCtxSynchronize());
  probeAll(objects);
}

CASE(in_host_function) {
  Objects objects;
  CUstream stream = make(cuStreamCreate, CU_STREAM_NON_BLOCKING);
  OK(cuLaunchHostFunc(
      stream, [](void *given) { probeAll(*static_cast<Objects *>(given)); }, &objects));
  OK(cuStreamSynchronize(stream));
}

CASE(forked_child) {
  Objects objects;
  inChild([&] { probeAll(objects); });
}

CASE(after_shutdown) {
  static Objects *objects;
  atexit([] { probeAll(*objects); });
  objects = new Objects;
}
