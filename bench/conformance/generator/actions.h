// The steps of which programs are made, and what the families of steps offer one another.
#pragma once

#include <functional>

#include "live_objects.h"

enum class Family { contexts, memory, mapping, copies, streams, launches, capture, graphs, count };

struct Action {
  const char *name;
  Family family;
  unsigned weight;
  void (*run)();
  double seconds = 0;
  uint64_t runs = 0;
};

std::vector<Action> &allActions();

#define ACTION(family, name, weight)                                                                      \
  static void name();                                                                                     \
  static const bool name##Listed = (allActions().push_back({#name, Family::family, weight, name}), true); \
  static void name()

// workers.cpp
constexpr int kThreads = 4;
int threadNumber();
void runOn(int thread, const std::function<void()> &task);
void runOnAll(const std::function<void()> &task);
void replaceThread(int thread);
void stopWorkers();

// contexts.cpp
bool openContexts();
CUcontext anyContext();
bool isGreen(CUcontext context);
bool hasLiveContext();
void chooseContext();
void drainContexts();
void replaceAContext();

// memory.cpp
enum class Side { device, host, unified };
// An address for a transfer of so many bytes. It may be wrong, but only in ways that the driver can detect.
// Drivers crash on mapped memory in peer and batch copies across contexts, and in any copy with no current context.
CUdeviceptr pickSpan(Side side, size_t bytes, bool mayBeMapped = true);
std::shared_ptr<Buffer> addBuffer(Memory kind, CUdeviceptr base, size_t size, CUcontext owner);
std::shared_ptr<Buffer> bufferAt(CUdeviceptr address);
void retire(const std::shared_ptr<Buffer> &buffer);
void forgetMemoryOf(CUcontext context);
void stockMemory();
void freeSomeMemory();

// copies.cpp
CUDA_MEMCPY3D pickCopy3D();

// streams.cpp
struct StreamChoice {
  CUstream handle;
  CUcontext context;
};
StreamChoice pickStream();
bool isCapturing(CUstream stream);
void stockStreams();
void CUDA_CB doNothing(void *);

// launches.cpp
struct Launch {
  CUDA_KERNEL_NODE_PARAMS params = {};
  CUdeviceptr pointer = 0;
  unsigned count = 0;
  void *args[2] = {&pointer, &count};
};
bool pickLaunch(Launch &launch, CUcontext context);
void compileKernels();
void stockKernels();

// capture.cpp
// A stream on which a capture was begun, or that was made to wait for one; null if there is none.
std::shared_ptr<Stream> pickCaptureStream();
bool mayBeCapturing();
void endCaptures();

// graphs.cpp
void addGraph(CUgraph graph);
void destroyGraphs();
