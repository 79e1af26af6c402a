// Memory that is not on the device, batches of copies, and hints.
#include "features.h"

static CUmemoryPool pool(CUmemAllocationType type, CUmemLocation where) {
  CUmemPoolProps props = {};
  props.allocType = type;
  props.location = where;
  CUmemoryPool made = nullptr;
  OK(cuMemPoolCreate(&made, &props));
  return made;
}

static CUdeviceptr from_pool(CUmemoryPool from, size_t bytes, CUstream s) {
  CUdeviceptr p = 0;
  OK(cuMemAllocFromPoolAsync(&p, bytes, from, s));
  OK(cuStreamSynchronize(s));
  return p;
}

static const CUmemAccessDesc device_access = {location(CU_MEM_LOCATION_TYPE_DEVICE),
                                              CU_MEM_ACCESS_FLAGS_PROT_READWRITE};

// Large enough that a copy which the call did not wait for is still running.
constexpr size_t LARGE = 128 * MIB;

static void download(CUdeviceptr to, CUstream s) {
  auto from = mem(LARGE);
  SHOW(cuMemcpy(to, from, LARGE));
  SHOW(cuStreamQuery(nullptr));
  OK(cuCtxSynchronize());
  SHOW(cuMemcpyDtoH((void *)to, from, LARGE));
  SHOW(cuStreamQuery(nullptr));
  OK(cuCtxSynchronize());
  SHOW(cuMemcpy(to, from, 4096));
  OK(cuMemsetD8Async(from, 0, 4096, s));
  OK(cuCtxSynchronize());
}

CASE(legal_host_pool) {
  TwoStreams p;
  auto where = location(CU_MEM_LOCATION_TYPE_HOST);
  CUmemoryPool pools[] = {pool(CU_MEM_ALLOCATION_TYPE_PINNED, location(CU_MEM_LOCATION_TYPE_HOST_NUMA)), nullptr};
  OK(cuMemGetDefaultMemPool(&pools[1], &where, CU_MEM_ALLOCATION_TYPE_PINNED));
  for (auto each : pools) {
    OK(cuMemPoolSetAccess(each, &device_access, 1));
    auto to = from_pool(each, LARGE, p.a);
    download(to, p.a);
    OK(cuMemcpyDtoH((void *)to, p.data, 4096));
    SHOW(cuMemFree(to));
  }
}

CASE(legal_host_mapping) {
  TwoStreams p;
  CUmemAllocationProp prop = {};
  prop.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  prop.location = location(CU_MEM_LOCATION_TYPE_HOST_NUMA);
  CUmemGenericAllocationHandle handle;
  CUdeviceptr to;
  CUmemAccessDesc access[] = {device_access, {prop.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}};
  OK(cuMemCreate(&handle, LARGE, &prop, 0));
  OK(cuMemAddressReserve(&to, LARGE, 0, 0, 0));
  OK(cuMemMap(to, LARGE, 0, handle, 0));
  OK(cuMemSetAccess(to, LARGE, access, 2));
  download(to, p.a);
}

CASE(legal_managed_pool) {
  TwoStreams p;
  auto device = location(CU_MEM_LOCATION_TYPE_DEVICE);
  auto m = from_pool(pool(CU_MEM_ALLOCATION_TYPE_MANAGED, device), MIB, p.a);
  SHOW(cuMemPrefetchAsync(m, MIB, device, 0, p.a));
}

CASE(advice_on_managed_pool) {
  TwoStreams p;
  auto device = location(CU_MEM_LOCATION_TYPE_DEVICE);
  auto m = from_pool(pool(CU_MEM_ALLOCATION_TYPE_MANAGED, device), MIB, p.a);
  for (int advice = 1; advice <= 6; advice++) SHOW(cuMemAdvise(m, MIB, (CUmem_advise)advice, device));
}

CASE(hints_with_bad_arguments) {
  TwoStreams p;
  CUdeviceptr m;
  OK(cuMemAllocManaged(&m, MIB, CU_MEM_ATTACH_GLOBAL));
  auto device = location(CU_MEM_LOCATION_TYPE_DEVICE), absent = location(CU_MEM_LOCATION_TYPE_DEVICE, 99);
  auto negative = location(CU_MEM_LOCATION_TYPE_DEVICE, -1), nowhere = location(CU_MEM_LOCATION_TYPE_INVALID);
  auto absent_node = location(CU_MEM_LOCATION_TYPE_HOST_NUMA, 999);
  SHOW(cuMemPrefetchAsync(m, MIB, device, 0, p.a));
  SHOW(cuMemPrefetchAsync(m, MIB, absent, 0, p.a));
  SHOW(cuMemPrefetchAsync(m, MIB, negative, 0, p.a));
  SHOW(cuMemPrefetchAsync(m, MIB, nowhere, 0, p.a));
  SHOW(cuMemPrefetchAsync(m, MIB, absent_node, 0, p.a));
  SHOW(cuMemPrefetchAsync(m, MIB, device, 1, p.a));
  for (int advice : {-1, 0, 7}) SHOW(cuMemAdvise(m, MIB, (CUmem_advise)advice, device));
  for (int advice = 1; advice <= 6; advice++) SHOW(cuMemAdvise(m, MIB, (CUmem_advise)advice, absent));
  for (int advice = 1; advice <= 6; advice++) SHOW(cuMemAdvise(m, MIB, (CUmem_advise)advice, nowhere));

  // The forms of CUDA 12, which take an ordinal.
  CUresult (*prefetch)(CUdeviceptr, size_t, CUdevice, CUstream);
  CUresult (*advise)(CUdeviceptr, size_t, CUmem_advise, CUdevice);
  OK(cuGetProcAddress("cuMemPrefetchAsync", (void **)&prefetch, 12000, 0, nullptr));
  OK(cuGetProcAddress("cuMemAdvise", (void **)&advise, 12000, 0, nullptr));
  for (int ordinal : {-1, -2, 99}) SHOW(prefetch(m, MIB, ordinal, p.a));
  for (int advice = 1; advice <= 6; advice++) SHOW(advise(m, MIB, (CUmem_advise)advice, 99));
}

CASE(absent_device) {
  primary();
  CUmemAllocationProp prop = {};
  CUmemPoolProps props = {};
  prop.type = props.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  prop.location = props.location = location(CU_MEM_LOCATION_TYPE_DEVICE, 99);
  CUmemGenericAllocationHandle handle;
  CUmemoryPool made;
  size_t bytes;
  CUuuid uuid;
  unsigned flags;
  int active;
  SHOW(cuMemCreate(&handle, 2 * MIB, &prop, 0));
  SHOW(cuMemPoolCreate(&made, &props));
  SHOW(cuDeviceTotalMem(&bytes, 99));
  SHOW(cuDeviceGetName(host, 64, 99));
  SHOW(cuDeviceGetUuid(&uuid, 99));
  SHOW(cuDevicePrimaryCtxGetState(99, &flags, &active));
}

static CUmemcpyAttributes reading(CUmemcpySrcAccessOrder order) {
  CUmemcpyAttributes attributes = {};
  attributes.srcAccessOrder = order;
  return attributes;
}

// Stream `a` uploads the buffer into which stream `b` then downloads.
static void upload_then_overwrite(CUmemcpySrcAccessOrder order) {
  TwoStreams p;
  CUdeviceptr to = mem(), from = (CUdeviceptr)p.result;
  size_t size = 4096, first = 0;
  auto attributes = reading(order);
  SHOW(cuMemcpyBatchAsync(&to, &from, &size, 1, &attributes, &first, 1, p.a));
  p.read();
  OK(cuCtxSynchronize());
  if (!driver_has(13020)) return;
  SHOW(cudaMemcpyWithAttributesAsync((void *)to, p.result, size, (cudaMemcpyAttributes *)&attributes, p.a));
  p.read();
}

CASE(legal_source_read_during_call) { upload_then_overwrite(CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL); }
CASE(faulty_source_read_in_stream) { upload_then_overwrite(CU_MEMCPY_SRC_ACCESS_ORDER_STREAM); }

CASE(faulty_dependent_copies) {
  TwoStreams p;
  CUdeviceptr x = mem(), y = mem(), z = mem(), to[] = {y, z}, from[] = {x, y};
  size_t sizes[] = {4096, 4096}, first = 0;
  auto attributes = reading(CU_MEMCPY_SRC_ACCESS_ORDER_STREAM);
  SHOW(cuMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first, 1, p.a));
}

CASE(copies_with_attributes) {
  TwoStreams p;
  CUdeviceptr to = mem();
  size_t size = 4096, first = 0;
  auto in_stream = reading(CU_MEMCPY_SRC_ACCESS_ORDER_STREAM), unset = reading(CU_MEMCPY_SRC_ACCESS_ORDER_INVALID);
  SHOW(cuMemcpyBatchAsync(&to, &p.data, &size, 1, &unset, &first, 1, p.a));
  if (!driver_has(13020)) return;
  CUDA_MEMCPY3D_BATCH_OP box = {};
  box.src.type = box.dst.type = CU_MEMCPY_OPERAND_TYPE_POINTER;
  box.src.op.ptr.ptr = p.data;
  box.dst.op.ptr.ptr = to;
  box.extent = {64, 8, 8};
  box.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM;
  auto copy_into = [&](CUstream s) {
    SHOW(cuMemcpyWithAttributesAsync(to, p.data, size, &in_stream, s));
    SHOW(cuMemcpy3DWithAttributesAsync(&box, 0, s));
  };
  copy_into(p.a);
  SHOW(cuMemcpyWithAttributesAsync(to, p.data, 0, &in_stream, p.a));
  SHOW(cuMemcpyWithAttributesAsync(to, p.data, 2 * size, &in_stream, p.a));
  SHOW(cuMemcpyWithAttributesAsync(to, p.data, size, &unset, p.a));
  other_thread([&] { copy_into(p.a); });
  OK(cuCtxSynchronize());
  copy_into(nullptr);
  OK(cuCtxSynchronize());
  CUgraph graph;
  OK(cuStreamBeginCapture(p.a, CU_STREAM_CAPTURE_MODE_GLOBAL));
  copy_into(p.a);
  SHOW(cuStreamEndCapture(p.a, &graph));
}
