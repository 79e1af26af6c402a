// Frees, right and wrong.
#include "cases.h"

__global__ void rt_heap_alloc(void **out) { *out = malloc(256); }

CASE(free_null) {
  ctx();
  SHOW(cuMemFree(0));
  SHOW(cuMemFreeHost(0));
  SHOW(cuMemFreeAsync(0, 0));
  SHOW(cudaFree(0));
  SHOW(cudaFreeHost(0));
}

CASE(free_twice) {
  ctx();
  auto keep = mem(), p = mem();
  (void)keep;
  SHOW(cuMemFree(p));
  SHOW(cuMemFree(p));
  SHOW(cuCtxSynchronize());
}

CASE(free_twice_after_reuse) {
  ctx();
  auto p = mem();
  OK(cuMemFree(p));
  auto q = mem();
  SHOW(p == q);
  SHOW(cuMemFree(p));
  SHOW(cuMemFree(q));
}

CASE(free_interior) {
  ctx();
  auto p = mem();
  SHOW(cuMemFree(p + 1));
  SHOW(cuMemFree(p + 512));
  SHOW(cuMemFree(p));
  char *h = (char *)pinned();
  SHOW(cuMemFreeHost(h + 512));
  SHOW(cuMemFreeHost(h));
}

CASE(free_host_pointer) {
  ctx();
  SHOW(cuMemFree((CUdeviceptr)host));
  SHOW(cuMemFreeHost(host));
  SHOW(cudaFree(host));
}

CASE(free_wrong_function) {
  ctx();
  SHOW(cuMemFree((CUdeviceptr)pinned()));
  SHOW(cuMemFreeHost((void *)mem()));
  SHOW(cudaFree(pinned()));
  SHOW(cuMemHostUnregister(pinned()));
  SHOW(cuMemFreeAsync(mem(), 0));
  SHOW(cuMemFreeAsync((CUdeviceptr)pinned(), 0));
}

CASE(free_managed) {
  ctx();
  CUdeviceptr p;
  OK(cuMemAllocManaged(&p, 4096, 1));
  SHOW(cuMemFreeHost((void *)p));
  SHOW(cuMemFreeAsync(p, 0));
  SHOW(cuMemFree(p));
}

CASE(free_registered) {
  ctx();
  char *h = (char *)aligned_alloc(4096, 8192);
  SHOW(cuMemHostRegister(h, 8192, 0));
  SHOW(cuMemHostRegister(h, 8192, 0));
  SHOW(cuMemHostRegister(h + 4096, 4096, 0));
  SHOW(cuMemFreeHost(h));
  SHOW(cuMemHostUnregister(h + 4096));
  SHOW(cuMemHostUnregister(h));
  SHOW(cuMemHostUnregister(h));
}

CASE(free_pool_memory) {
  ctx();
  CUdeviceptr p, q;
  OK(cuMemAllocAsync(&p, 4096, 0));
  OK(cuMemAllocAsync(&q, 4096, 0));
  SHOW(cuMemFree(p));
  SHOW(cuMemFreeAsync(q + 512, 0));
  SHOW(cuMemFreeAsync(q, 0));
  SHOW(cuMemFreeAsync(q, 0));
  SHOW(cuMemsetD8Async(q, 0, 16, 0));
  SHOW(cuCtxSynchronize());
  SHOW(cuMemFreeAsync(q, 0));
}

__device__ int g;

CASE(free_module_global) {
  void *p;
  OK(cudaGetSymbolAddress(&p, g));
  SHOW(cudaFree(p));
}

CASE(free_mapped_range) {
  ctx();
  CUmemAllocationProp prop = {};
  prop.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  prop.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  size_t n = 2 << 20;
  CUmemGenericAllocationHandle h;
  CUdeviceptr p;
  OK(cuMemCreate(&h, n, &prop, 0));
  OK(cuMemAddressReserve(&p, n, 0, 0, 0));
  OK(cuMemMap(p, n, 0, h, 0));
  SHOW(cuMemsetD8(p, 0, 16));
  CUmemAccessDesc d = {prop.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  SHOW(cuMemSetAccess(p, n, &d, 1));
  SHOW(cuMemAddressFree(p, n));
  SHOW(cuMemRelease(h));
  SHOW(cuMemsetD8(p, 0, 16));
  SHOW(cuCtxSynchronize());
  SHOW(cuMemFree(p));
  SHOW(cuMemUnmap(p, n));
  SHOW(cuMemUnmap(p, n));
  SHOW(cuMemAddressFree(p, n));
}

CASE(free_device_heap) {
  void **slot, *p;
  OK(cudaMalloc(&slot, 8));
  rt_heap_alloc<<<1, 1>>>(slot);
  OK(cudaMemcpy(&p, slot, 8, cudaMemcpyDeviceToHost));
  cudaPointerAttributes a;
  SHOW(cudaPointerGetAttributes(&a, p));
  SHOW(a.type == cudaMemoryTypeDevice);
  SHOW(a.type == cudaMemoryTypeUnregistered);
  CUdeviceptr base;
  size_t size = 0;
  SHOW(cuMemGetAddressRange(&base, &size, (CUdeviceptr)p));
  SHOW(size >= (8u << 20));
  CUcontext c;
  SHOW(cuPointerGetAttribute(&c, CU_POINTER_ATTRIBUTE_CONTEXT, (CUdeviceptr)p));
  SHOW(cudaMemcpy(host, p, 16, cudaMemcpyDeviceToHost));
  SHOW(cudaMemset(p, 0, 16));
  SHOW(cudaFree(p));
  SHOW(cudaDeviceSynchronize());
}

CASE(free_in_other_context) {
  auto a = ctx();
  auto p = mem();
  auto h = pinned();
  auto b = ctx();
  SHOW(a != b);
  SHOW(cuMemFree(p));
  SHOW(cuMemFreeHost(h));
}

CASE(free_with_no_context) {
  ctx();
  auto p = mem();
  auto h = pinned();
  other_thread([&] {
    SHOW(cuMemFree(p));
    SHOW(cuMemFreeHost(h));
  });
}

CASE(free_after_destroy) {
  auto a = ctx();
  auto p = mem();
  auto h = pinned();
  ctx();
  OK(cuCtxDestroy(a));
  SHOW(cuMemFree(p));
  SHOW(cuMemFreeHost(h));
}

CASE(free_after_destroy_and_reuse) {
  auto a = ctx();
  auto p = mem();
  OK(cuCtxDestroy(a));
  auto b = ctx();
  auto q = mem();
  SHOW(a == b);
  SHOW(p == q);
  SHOW(cuMemFree(p));
  SHOW(cuMemFree(q));
}

CASE(free_after_device_reset) {
  void *p, *h;
  OK(cudaMalloc(&p, 4096));
  OK(cudaMallocHost(&h, 4096));
  auto a = now();
  OK(cudaDeviceReset());
  SHOW(now() == a);
  SHOW(cudaFree(p));
  SHOW(cudaFreeHost(h));
  SHOW(now() == a);
}

CASE(pool_memory_after_destroy) {
  auto a = ctx();
  CUdeviceptr p;
  OK(cuMemAllocAsync(&p, 4096, 0));
  OK(cuCtxSynchronize());
  ctx();
  OK(cuCtxDestroy(a));
  SHOW(cuMemsetD8(p, 0, 16));
  SHOW(cuCtxSynchronize());
  SHOW(cuMemFreeAsync(p, 0));
}

CASE(managed_memory_after_destroy) {
  auto a = ctx();
  CUdeviceptr p;
  OK(cuMemAllocManaged(&p, 4096, 1));
  ctx();
  OK(cuCtxDestroy(a));
  SHOW(cuMemFree(p));
}
