// Map tile renderer: a short-lived worker thread per job, and a legend drawn at shutdown
// on a stream of its own from a palette that was uploaded at start-up.
#include <cuda_runtime.h>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

static void ok(cudaError_t e) {
  if (e != cudaSuccess) { std::fprintf(stderr, "renderer: %s\n", cudaGetErrorString(e)); std::exit(1); }
}
__global__ void make_palette(int *p) { p[threadIdx.x] = threadIdx.x * 0x010101; }
__global__ void shade(int *out, const int *palette, int z) { out[threadIdx.x] = palette[(threadIdx.x + z) & 255]; }

struct Lane { cudaStream_t stream; cudaEvent_t done; int *tile, *host; };

class Farm {
  std::vector<Lane> lanes_{3};  // two render lanes, and one for the legend
  cudaStream_t upload_;
  cudaEvent_t palette_ready_;
  int *palette_;
 public:
  Farm() {
    for (Lane &l : lanes_) {
      ok(cudaStreamCreateWithFlags(&l.stream, cudaStreamNonBlocking));
      ok(cudaEventCreateWithFlags(&l.done, cudaEventDisableTiming));
      ok(cudaMalloc(&l.tile, 1024));
      ok(cudaMallocHost(&l.host, 1024));
    }
    ok(cudaStreamCreateWithFlags(&upload_, cudaStreamNonBlocking));
    ok(cudaEventCreateWithFlags(&palette_ready_, cudaEventDisableTiming));
    ok(cudaMalloc(&palette_, 1024));
    make_palette<<<1, 256, 0, upload_>>>(palette_);
    ok(cudaEventRecord(palette_ready_, upload_));
    for (int i = 0; i < 2; i++) ok(cudaStreamWaitEvent(lanes_[i].stream, palette_ready_));
#ifndef FIXED
    ok(cudaEventDestroy(palette_ready_));  // cause: destroyed-handle
#endif
  }
  void job(int lane, int id) {
    Lane &l = lanes_[lane];
    for (int t = 0; t < 120; t++) {
      shade<<<1, 256, 0, l.stream>>>(l.tile, palette_, id + t);
      ok(cudaMemcpyAsync(l.host, l.tile, 1024, cudaMemcpyDeviceToHost, l.stream));
      ok(cudaEventRecord(l.done, l.stream));
      if (t % 8 == 7) ok(cudaEventSynchronize(l.done));
    }
  }
  int legend() {
    Lane &l = lanes_[2];
    ok(cudaStreamWaitEvent(l.stream, palette_ready_));  // expect: destroyed-handle
    shade<<<1, 256, 0, l.stream>>>(l.tile, palette_, 0);
    ok(cudaMemcpyAsync(l.host, l.tile, 1024, cudaMemcpyDeviceToHost, l.stream));
    ok(cudaStreamSynchronize(l.stream));
    return l.host[255];
  }
  ~Farm() {
#ifdef FIXED
    ok(cudaEventDestroy(palette_ready_));
#endif
    for (Lane &l : lanes_) {
      ok(cudaFree(l.tile)); ok(cudaFreeHost(l.host));
      ok(cudaEventDestroy(l.done)); ok(cudaStreamDestroy(l.stream));
    }
    ok(cudaFree(palette_)); ok(cudaStreamDestroy(upload_));
  }
};

int main() {
  Farm farm;
  for (int id = 0; id < 700; id += 2) {
    std::thread a(&Farm::job, &farm, 0, id), b(&Farm::job, &farm, 1, id + 1);
    a.join(); b.join();
  }
  std::printf("legend ends in %06x\n", farm.legend());
}
