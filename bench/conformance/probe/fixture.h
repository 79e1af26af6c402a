// One of each kind of object, in a fresh context, for probes to use.
#pragma once

#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <thread>

inline const char *caseName;
inline std::map<std::string, std::function<void()>> cases;

#define CASE(id)                                          \
  static void id();                                       \
  static const bool id##Listed = (cases[#id] = id, true); \
  static void id()

// The call is printed before it is made, so that a crash is attributed to it.
#define SHOW(...) (printf("%s\t%s\t", caseName, #__VA_ARGS__), printf("%d\n", int(__VA_ARGS__)))
#define OK(...)                                                                                      \
  do {                                                                                               \
    if (CUresult result = __VA_ARGS__) printf("%s\tSETUP %s\t%d\n", caseName, #__VA_ARGS__, result); \
  } while (0)

inline constexpr char kSource[] = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .global .align 4 .b8 table[1024];
.visible .entry touch(.param .u64 pointer) {
  .reg .u64 address;
  .reg .pred null;
  ld.param.u64 address, [pointer];
  setp.eq.u64 null, address, 0;
  @!null st.global.u8 [address], 1;
  ret;
}
)";

inline constexpr size_t kGranule = 2 << 20;
inline constexpr CUmemLocation kDevice = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
alignas(4096) inline char host[1 << 20];

inline void CUDA_CB doNothing(void *) {}

// Calls a function whose first parameter is its output.
template <class T, class... Params, class... Args>
T make(CUresult (*function)(T *, Params...), Args... args) {
  T made{};
  OK(function(&made, args...));
  return made;
}

inline CUcontext newContext() {
  OK(cuInit(0));
  return make(cuCtxCreate, nullptr, 0, 0);
}

inline CUresult launch(CUfunction function, CUdeviceptr pointer, CUstream stream) {
  void *args[] = {&pointer};
  return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, args, nullptr);
}

inline CUresult endCapture(CUstream stream) {
  CUgraph graph;
  return cuStreamEndCapture(stream, &graph);
}

inline CUmemAllocationProp physicalProperties() {
  CUmemAllocationProp properties = {};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = kDevice;
  return properties;
}

inline void inChild(const std::function<void()> &body) {
  if (fork() == 0) {
    alarm(10);
    body();
    exit(0);
  }
  int status;
  wait(&status);
  if (WIFSIGNALED(status)) printf("\n%s\t(the process)\tsignal %d\n", caseName, WTERMSIG(status));
}

struct Fixture {
  CUcontext context = newContext();
  CUdeviceptr memory = make(cuMemAlloc, 4096);
  CUstream stream = make(cuStreamCreate, CU_STREAM_NON_BLOCKING);
  CUevent event = make(cuEventCreate, 0);
  CUmodule module = make(cuModuleLoadData, kSource);
  CUfunction function = make(cuModuleGetFunction, module, "touch");
};
