// An allocator that calls its trackers and the profiler as PyTorch's does. It never reuses a block. With SHIFTED, its
// entries have another layout.
#include <functional>
#include <map>
#include <stdexcept>
#include <vector>

#include "c10.h"

struct CUstream_st;
extern "C" int cudaMalloc(void **pointer, size_t size);

namespace c10::cuda::CUDACachingAllocator {

struct TraceEntry {
  int action;
  int8_t device;
#ifdef SHIFTED
  size_t novelty = 1;
#endif
  void *address;
  void *context[2];
  CUstream_st *stream;
  size_t size;
  uint64_t time;
};

namespace Native {

struct NativeCachingAllocator {
  struct Block {
    size_t size, requested;
    CUstream_st *stream;
  };
  std::vector<std::function<void(const TraceEntry &)>> trackers;
  std::map<void *, Block> blocks;
  std::map<CUstream_st *, char *> next;
  size_t allocated = 0, reserved = 0;

  void trace(int action, void *address, Block block) {
    TraceEntry entry;
    entry.action = action, entry.address = address, entry.stream = block.stream, entry.size = block.requested;
    entry.time = 1ull << 40;
    for (auto &tracker : trackers) tracker(entry);
  }

  virtual void init(int) { reportMemoryUsageToProfiler(this, 64, 64, 0, {0, -1}); }

  virtual void *raw_alloc_with_stream(size_t requested, CUstream_st *stream) {
    Block block = {(requested + 511) / 512 * 512, requested, stream};
    if (requested > 1 << 20) {
      trace(8, (void *)12345, block);
      reportOutOfMemoryToProfiler(block.size, allocated, reserved, {1, 0});
      throw std::bad_alloc();
    }
    if (!next[stream] && cudaMalloc((void **)&next[stream], 2 << 20) == 0) reserved += 2 << 20;
    void *address = (next[stream] += block.size) - block.size;
    trace(0, address, blocks[address] = block);
    reportMemoryUsageToProfiler(address, block.size, allocated += block.size, reserved, {1, 0});
    return address;
  }

  virtual void raw_delete(void *address) {
    Block block = blocks[address];
    trace(1, address, block);
    trace(2, address, block);
    reportMemoryUsageToProfiler(address, -block.size, allocated -= block.size, reserved, {1, 0});
  }

  virtual void attachAllocatorTraceTracker(std::function<void(const TraceEntry &)> tracker) {
    trackers.push_back(tracker);
  }
};

}  // namespace Native

Native::NativeCachingAllocator *allocator = new Native::NativeCachingAllocator;

}  // namespace c10::cuda::CUDACachingAllocator
