// Contexts, faults, forks and shutdown.
#include "cases.h"

__global__ void rt_touch(char *p) {
  if (p) p[0] = 1;
}

CASE(before_init) {
  CUdeviceptr p;
  CUcontext c;
  int v;
  SHOW(cuMemAlloc(&p, 8));
  SHOW(cuCtxGetCurrent(&c));
  SHOW(cuDriverGetVersion(&v));
  SHOW(cuDeviceGetCount(&v));
}

CASE(thread_without_context) {
  ctx();
  auto p = mem();
  auto s = stream();
  auto e = event();
  auto f = kernel("touch");
  other_thread([&] {
    CUdeviceptr q;
    CUcontext c;
    CUstream t;
    void *h;
    SHOW(now() == nullptr);
    SHOW(cuMemAlloc(&q, 8));
    SHOW(cuMemAllocHost(&h, 8));
    SHOW(cuMemcpyHtoD(p, host, 8));
    SHOW(cuMemcpyHtoDAsync(p, host, 8, s));
    SHOW(cuMemsetD8Async(p, 0, 8, s));
    SHOW(cuMemAllocAsync(&q, 8, s));
    SHOW(cuStreamCreate(&t, 0));
    SHOW(cuStreamSynchronize(s));
    SHOW(cuStreamSynchronize(0));
    SHOW(cuEventRecord(e, s));
    SHOW(cuEventSynchronize(e));
    SHOW(launch(f, p, s));
    SHOW(launch(f, p, 0));
    SHOW(cuCtxSynchronize());
    SHOW(cuCtxPopCurrent(&c));
    SHOW(cuEventDestroy(e));
    SHOW(cuStreamDestroy(s));
  });
}

CASE(context_stack) {
  auto a = ctx(), b = ctx();
  CUcontext c;
  SHOW(cuCtxPushCurrent(b));
  SHOW(cuCtxPopCurrent(&c));
  SHOW(cuCtxPopCurrent(&c));
  SHOW(c == b);
  SHOW(now() == a);
  SHOW(cuCtxPushCurrent(b));
  SHOW(cuCtxSetCurrent(nullptr));
  SHOW(now() == a);
  SHOW(cuCtxPopCurrent(nullptr));
  SHOW(cuCtxPopCurrent(&c));
  SHOW(cuCtxSetCurrent(nullptr));
  SHOW(cuCtxPushCurrent(nullptr));
}

CASE(context_migrates) {
  auto a = ctx();
  OK(cuCtxPopCurrent(nullptr));
  for (int i = 0; i < 2; i++)
    other_thread([&] {
      void *p;
      SHOW(cuCtxPushCurrent(a));
      SHOW(cudaMalloc(&p, 8));
      SHOW(now() == a);
      SHOW(cuCtxPopCurrent(nullptr));
    });
  SHOW(primary_active());
  SHOW(cuCtxDestroy(a));
}

CASE(context_current_on_two_threads) {
  auto a = ctx();
  other_thread([&] {
    SHOW(cuCtxPushCurrent(a));
    SHOW(cuMemFree(mem()));
  });
  SHOW(cuMemFree(mem()));
}

CASE(set_device_replaces_context) {
  auto a = ctx();
  SHOW(cudaSetDevice(0));
  SHOW(now() == a);
  SHOW(primary_active());
  CUcontext c;
  SHOW(cuCtxPopCurrent(&c));
  SHOW(c == a);
  SHOW(now() == nullptr);
}

CASE(runtime_after_pop) {
  auto a = ctx();
  OK(cuCtxPopCurrent(nullptr));
  void *p;
  SHOW(cudaMalloc(&p, 8));
  SHOW(now() == a);
  SHOW(primary_active());
  SHOW(cuCtxPushCurrent(a));
  SHOW(cudaFree(p));
}

CASE(device_reset_with_own_context) {
  auto a = ctx();
  auto p = mem();
  SHOW(cudaDeviceReset());
  SHOW(now() == a);
  SHOW(cuMemFree(p));
  SHOW(cuCtxSynchronize());
}

CASE(destroyed_by_other_thread) {
  auto a = ctx();
  other_thread([&] { SHOW(cuCtxDestroy(a)); });
  CUdeviceptr p;
  void *v;
  CUdevice d;
  SHOW(now() == a);
  SHOW(cuMemAlloc(&p, 8));
  SHOW(cuCtxSynchronize());
  SHOW(cuCtxGetDevice(&d));
  SHOW(cudaMalloc(&v, 8));
  SHOW(cuCtxPopCurrent(nullptr));
}

CASE(destroy_below_top_of_stack) {
  auto a = ctx();
  ctx();
  SHOW(cuCtxDestroy(a));
  SHOW(cuCtxPopCurrent(nullptr));
  SHOW(now() == a);
  CUdeviceptr p;
  SHOW(cuMemAlloc(&p, 8));
}

CASE(destroy_pops_current) {
  auto a = ctx(), b = ctx();
  SHOW(cuCtxDestroy(b));
  SHOW(now() == a);
}

CASE(destroy_twice) {
  auto a = ctx();
  OK(cuCtxDestroy(a));
  SHOW(cuCtxDestroy(a));
}

CASE(push_destroyed) {
  auto a = ctx();
  OK(cuCtxDestroy(a));
  CUdeviceptr p;
  SHOW(cuCtxPushCurrent(a));
  SHOW(cuMemAlloc(&p, 8));
}

CASE(set_destroyed) {
  auto a = ctx();
  OK(cuCtxDestroy(a));
  CUdeviceptr p;
  SHOW(cuCtxSetCurrent(a));
  SHOW(cuMemAlloc(&p, 8));
}

CASE(primary_counts) {
  CUcontext a, b;
  CUdeviceptr p;
  OK(cuInit(0));
  SHOW(cuDevicePrimaryCtxRelease(0));
  OK(cuDevicePrimaryCtxRetain(&a, 0));
  SHOW(now() == nullptr);
  OK(cuCtxSetCurrent(a));
  auto q = mem();
  SHOW(cuCtxDestroy(a));
  SHOW(cuDevicePrimaryCtxRelease(0));
  SHOW(primary_active());
  SHOW(now() == a);
  SHOW(cuMemAlloc(&p, 8));
  SHOW(cuDevicePrimaryCtxRelease(0));
  SHOW(cuDevicePrimaryCtxRetain(&b, 0));
  SHOW(a == b);
  SHOW(cuMemFree(q));
  SHOW(cuMemAlloc(&p, 8));
}

CASE(primary_reset) {
  CUcontext a;
  CUdeviceptr p;
  OK(cuInit(0));
  OK(cuDevicePrimaryCtxRetain(&a, 0));
  OK(cuCtxSetCurrent(a));
  SHOW(cuDevicePrimaryCtxReset(0));
  SHOW(primary_active());
  SHOW(cuMemAlloc(&p, 8));
  SHOW(cuDevicePrimaryCtxRelease(0));
  SHOW(cuDevicePrimaryCtxRelease(0));
}

CASE(primary_released_under_runtime) {
  void *p, *q;
  OK(cudaMalloc(&p, 8));
  SHOW(cuDevicePrimaryCtxRelease(0));
  SHOW(primary_active());
  SHOW(cudaMemset(p, 0, 8));
  SHOW(cudaMalloc(&q, 8));
}

CASE(handles_of_other_context) {
  ctx();
  auto s = stream();
  auto e = event();
  auto f = kernel("touch");
  OK(cuEventRecord(e, s));
  ctx();
  auto p = mem();
  auto s2 = stream();
  auto e2 = event();
  auto f2 = kernel("touch");
  SHOW(cuStreamWaitEvent(s2, e, 0));
  SHOW(cuEventRecord(e, s2));
  SHOW(cuEventRecord(e2, s));
  SHOW(cuEventRecord(e, s));
  SHOW(cuEventQuery(e2));
  SHOW(cuStreamSynchronize(s));
  SHOW(cuMemsetD8Async(p, 0, 8, s));
  SHOW(cuMemcpyHtoDAsync(p, host, 8, s));
  SHOW(launch(f, 0, s2));
  SHOW(launch(f2, 0, s));
  SHOW(launch(f, 0, s));
  SHOW(launch(f, 0, 0));
  SHOW(cuStreamDestroy(s));
  SHOW(cuEventDestroy(e));
}

CASE(stream_of_destroyed_context) {
  auto a = ctx();
  auto s = stream();
  ctx();
  OK(cuCtxDestroy(a));
  SHOW(cuStreamSynchronize(s));
}

CASE(event_of_destroyed_context) {
  auto a = ctx();
  auto e = event();
  ctx();
  OK(cuCtxDestroy(a));
  SHOW(cuEventRecord(e, 0));
  SHOW(cuEventDestroy(e));
}

CASE(kernel_of_destroyed_context) {
  auto a = ctx();
  auto f = kernel("touch");
  ctx();
  OK(cuCtxDestroy(a));
  SHOW(launch(f, 0));
}

CASE(stream_after_device_reset) {
  cudaStream_t s;
  OK(cudaStreamCreate(&s));
  OK(cudaDeviceReset());
  SHOW(cudaStreamSynchronize(s));
  SHOW(cudaStreamDestroy(s));
}

CASE(device_fault_is_sticky) {
  auto a = ctx();
  auto p = mem();
  auto s = stream();
  SHOW(launch(kernel("touch"), 16));
  SHOW(cuCtxSynchronize());
  CUdeviceptr q;
  CUcontext c;
  CUdevice d;
  SHOW(cuMemAlloc(&q, 8));
  SHOW(cuMemFree(p));
  SHOW(cuCtxGetCurrent(&c));
  SHOW(cuCtxGetDevice(&d));
  SHOW(cuStreamDestroy(s));
  SHOW(cuCtxDestroy(a));
  SHOW(cuCtxCreate(&c, nullptr, 0, 0));
}

CASE(device_fault_and_other_context) {
  auto a = ctx();
  ctx();
  OK(launch(kernel("touch"), 16));
  SHOW(cuCtxSynchronize());
  OK(cuCtxSetCurrent(a));
  CUdeviceptr q;
  SHOW(cuMemAlloc(&q, 8));
  SHOW(cuCtxSynchronize());
}

CASE(device_fault_then_reset) {
  void *p;
  rt_touch<<<1, 1>>>((char *)16);
  SHOW(cudaGetLastError());
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaGetLastError());
  SHOW(cudaMalloc(&p, 8));
  SHOW(cudaDeviceReset());
  SHOW(cudaMalloc(&p, 8));
}

CASE(fork_after_context) {
  ctx();
  auto p = mem();
  child([&] {
    CUdeviceptr q;
    void *v;
    SHOW(cuMemAlloc(&q, 8));
    SHOW(cuMemFree(p));
    SHOW(cuInit(0));
    SHOW(cudaMalloc(&v, 8));
  });
  SHOW(cuMemFree(p));
}

CASE(fork_after_device_count) {
  int n;
  OK(cudaGetDeviceCount(&n));
  child([] {
    void *v;
    SHOW(cudaMalloc(&v, 8));
  });
}

CASE(fork_before_init) {
  int v;
  OK(cuDriverGetVersion(&v));
  child([] {
    void *p;
    SHOW(cudaMalloc(&p, 8));
  });
}

CASE(free_after_shutdown) {
  static void *p;
  atexit([] {
    SHOW(cudaFree(p));
    SHOW(cuMemFree((CUdeviceptr)p));
  });
  OK(cudaMalloc(&p, 8));
}
