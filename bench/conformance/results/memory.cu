// Uses of memory.
#include "cases.h"

CASE(alloc_zero) {
  ctx();
  CUdeviceptr p;
  void *v;
  SHOW(cuMemAlloc(&p, 0));
  SHOW(cuMemAllocHost(&v, 0));
  SHOW(cuMemAllocAsync(&p, 0, 0));
  SHOW(cudaMalloc(&v, 0));
  SHOW(v == nullptr);
  SHOW(cuMemAlloc(&p, 1ull << 46));
  SHOW(cuCtxSynchronize());
}

CASE(copy_past_end) {
  ctx();
  auto p = mem(1000), q = mem(1000);
  (void)q;
  SHOW(cuMemcpyHtoD(p, host, 1000));
  SHOW(cuMemcpyHtoD(p, host, 1001));
  SHOW(cuMemsetD8(p, 0, 1001));
  SHOW(cuMemcpyDtoH(host, p + 1000, 1));
  SHOW(cuMemcpyHtoD(p + 1000, host, 0));
  SHOW(cuMemcpyDtoH(pinned(), mem(8192), 8192));
  SHOW(cuMemsetD32(p + 1, 0, 1));
}

CASE(use_after_free) {
  ctx();
  auto f = kernel("touch");
  auto keep = mem(), p = mem();
  (void)keep;
  OK(cuMemFree(p));
  SHOW(cuMemcpyHtoD(p, host, 16));
  SHOW(cuMemsetD8(p, 0, 16));
  SHOW(launch(f, p));
  SHOW(cuCtxSynchronize());
}

CASE(use_memory_of_other_context) {
  ctx();
  auto p = mem();
  auto h = pinned();
  ctx();
  auto q = mem();
  SHOW(cuMemcpyHtoD(p, host, 16));
  SHOW(cuMemcpyDtoD(q, p, 16));
  SHOW(cuMemsetD8(p, 0, 16));
  SHOW(cuMemcpyHtoDAsync(q, h, 16, 0));
  SHOW(cuCtxSynchronize());
  SHOW(launch(kernel("touch"), p));
  SHOW(cuCtxSynchronize());
}

CASE(pinned_after_destroy) {
  auto a = ctx();
  auto h = pinned();
  OK(cuCtxDestroy(a));
  other_thread([&] {
    ctx();
    SHOW(cuMemcpyHtoDAsync(mem(), h, 4096, 0));
    SHOW(cuCtxSynchronize());
  });
}

CASE(portable_pinned_after_destroy) {
  auto a = ctx();
  auto h = pinned(CU_MEMHOSTALLOC_PORTABLE);
  ctx();
  auto p = mem();
  OK(cuCtxDestroy(a));
  unsigned f;
  SHOW(cuMemHostGetFlags(&f, h));
  SHOW(cuMemcpyHtoDAsync(p, h, 4096, 0));
  SHOW(cuCtxSynchronize());
}

CASE(copy_wrong_direction) {
  void *p;
  OK(cudaMalloc(&p, 4096));
  SHOW(cudaMemcpy(p, host, 16, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(host, p, 16, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(p, host, 16, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(p, host, 16, (cudaMemcpyKind)9));
}
