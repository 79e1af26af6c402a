// Speech gateway: a feature buffer per request, and a filter bank per language that is
// built on first use and kept for the life of the process.
// nvcc flags: -ldl
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#define TRY(call) do { cudaError_t e = (call); if (e) { printf("%s: %s\n", #call, cudaGetErrorName(e)); exit(2); } } while (0)

constexpr int kFrames = 512;
__global__ void build_bank(float *b, int lang) { b[threadIdx.x] = 1.f + 0.01f * lang; }
__global__ void filter(float *x, const float *b) { x[threadIdx.x] *= b[threadIdx.x]; }
__global__ void compress(float *x) { x[threadIdx.x] = log1pf(x[threadIdx.x]); }

struct Range {
  explicit Range(const std::string &name) { nvtxRangePushA(name.c_str()); }
  ~Range() { nvtxRangePop(); }
};
static cudaStream_t stream;
static float *audio, *energy;
static std::map<int, float *> banks;  // at most 24 entries

static const float *bank_for(int lang) {
  float *&b = banks[lang];
  if (!b) {
    TRY(cudaMalloc(&b, 16 * kFrames * sizeof(float)));
    build_bank<<<1, kFrames, 0, stream>>>(b, lang);
  }
  return b;
}

static bool serve(int id) {
  Range range("request " + std::to_string(id));
  const float *bank = bank_for(id / 30 % 24);
  for (int i = 0; i < kFrames; i++) audio[i] = id % 173 == 172 ? 0.f : 1.f + i % 7;
  float *features;
  TRY(cudaMalloc(&features, kFrames * sizeof(float)));  // expect: leak
  TRY(cudaMemcpyAsync(features, audio, kFrames * sizeof(float), cudaMemcpyHostToDevice, stream));
  for (int layer = 0; layer < 3; layer++) {
    filter<<<1, kFrames, 0, stream>>>(features, bank);
    compress<<<1, kFrames, 0, stream>>>(features);
  }
  TRY(cudaMemcpyAsync(energy, features, sizeof(float), cudaMemcpyDeviceToHost, stream));
  TRY(cudaStreamSynchronize(stream));
  if (*energy == 0.f) {  // silence: nothing to transcribe
#ifdef FIXED
    TRY(cudaFree(features));
#endif
    return false;
  }
  TRY(cudaFree(features));
  return true;
}

int main() {
  TRY(cudaStreamCreate(&stream));
  TRY(cudaMallocHost(&audio, kFrames * sizeof(float)));
  TRY(cudaMallocHost(&energy, sizeof(float)));
  int silent = 0;
  for (int id = 0; id < 24000; id++) silent += !serve(id);
  printf("%d silent requests, %zu languages\n", silent, banks.size());
  TRY(cudaFreeHost(audio));
  TRY(cudaFreeHost(energy));
  TRY(cudaStreamDestroy(stream));
}
