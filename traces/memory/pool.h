// A pool of equal blocks that describes them to NVTX, and so to cutrace.
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExtMem.h>

#include <vector>

class Pool {
 public:
  Pool(size_t blockSize, size_t count) : blockSize_(blockSize) {
    cudaMalloc(&base_, blockSize * count);
    while (count--) free_.push_back(base_ + count * blockSize);
  }

  ~Pool() { cudaFree(base_); }

  float *take() {
    nvtxMemVirtualRangeDesc_t range = {blockSize_, free_.back()};
    nvtxMemRegionsRegisterBatch_t batch = {NVTX_EXT_COMPATID_MEM, sizeof batch, NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                           NVTX_MEM_HEAP_HANDLE_PROCESS_WIDE, 1, sizeof range, &range};
    nvtxMemRegionsRegister(nullptr, &batch);
    free_.pop_back();
    return (float *)range.ptr;
  }

  void give(float *block) {
    nvtxMemRegionRef_t region = {block};
    nvtxMemRegionsUnregisterBatch_t batch = {NVTX_EXT_COMPATID_MEM, sizeof batch, NVTX_MEM_REGION_REF_TYPE_POINTER,
                                             1, sizeof region, &region};
    nvtxMemRegionsUnregister(nullptr, &batch);
    free_.push_back((char *)block);
  }

 private:
  size_t blockSize_;
  char *base_;
  std::vector<char *> free_;
};
