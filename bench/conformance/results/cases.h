// What the cases share.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>
#include <sys/wait.h>
#include <unistd.h>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <thread>

inline const char *current;
inline const char *name(CUresult r) {
  const char *s = r == CUDA_ERROR_DEINITIALIZED ? "CUDA_ERROR_DEINITIALIZED" : "?";
  cuGetErrorName(r, &s);
  return s;
}
inline const char *name(cudaError_t r) { return cudaGetErrorName(r); }
inline const char *name(bool b) { return b ? "true" : "false"; }
// Prints the call before making it, so that a crash is attributed to it.
template <class F>
void show(const char *text, F call) {
  printf("%s\t%s\t", current, text);
  fflush(stdout);
  puts(name(call()));
  fflush(stdout);
}
#define SHOW(...) show(#__VA_ARGS__, [&] { return __VA_ARGS__; })
#define OK(...)                                                            \
  do {                                                                     \
    auto r_ = __VA_ARGS__;                                                 \
    if (r_) printf("%s\tSETUP %s\t%s\n", current, #__VA_ARGS__, name(r_)); \
  } while (0)
inline std::map<std::string, void (*)()> cases;
#define CASE(id)                               \
  static void id();                            \
  static bool id##_ = (cases[#id] = id, true); \
  static void id()

inline char host[1 << 16];
inline CUcontext ctx() {
  CUcontext c;
  OK(cuInit(0));
  OK(cuCtxCreate(&c, nullptr, 0, 0));
  return c;
}
inline CUcontext now() {
  CUcontext c = nullptr;
  cuCtxGetCurrent(&c);
  return c;
}
inline CUdeviceptr mem(size_t n = 4096) {
  CUdeviceptr p = 0;
  OK(cuMemAlloc(&p, n));
  return p;
}
inline void *pinned(unsigned flags = 0) {
  void *p;
  OK(cuMemHostAlloc(&p, 4096, flags));
  return p;
}
inline CUstream stream(unsigned flags = 0) {
  CUstream s;
  OK(cuStreamCreate(&s, flags));
  return s;
}
inline CUevent event(unsigned flags = 0) {
  CUevent e;
  OK(cuEventCreate(&e, flags));
  return e;
}
inline CUmodule module() {
  CUmodule m;
  OK(cuModuleLoad(&m, "kernels.cubin"));
  return m;
}
inline CUfunction kernel(const char *n, CUmodule m = module()) {
  CUfunction f;
  OK(cuModuleGetFunction(&f, m, n));
  return f;
}
inline CUresult launch(CUfunction f, CUdeviceptr arg, CUstream s = 0) {
  void *a[] = {&arg};
  return cuLaunchKernel(f, 1, 1, 1, 1, 1, 1, 0, s, a, 0);
}
template <class F>
void other_thread(F f) {
  std::thread(f).join();
}
inline bool primary_active() {
  unsigned f;
  int a;
  cuDevicePrimaryCtxGetState(0, &f, &a);
  return a;
}
template <class F>
void child(F f) {
  if (!fork()) {
    f();
    _exit(0);
  }
  wait(nullptr);
}
