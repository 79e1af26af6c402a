// Mistakes with the blocks of a pool. The first argument names one, and a second corrects it.
#include <map>
#include <string>

#include "pool.h"

constexpr size_t FRAME = 1 << 20;
bool isFixed;

__global__ void shade(float *pixels) { pixels[threadIdx.x] += 1; }

void leak(Pool &pool) {
  float *background = pool.take();
  for (int step = 0; step < 60; step++) {
    float *frame = pool.take();  // expect: leak
    cudaMemcpy(frame, background, FRAME, cudaMemcpyDeviceToDevice);
    shade<<<1, 32>>>(frame);
    cudaDeviceSynchronize();
    if (isFixed || step % 2 == 0) pool.give(frame);
  }
  pool.give(background);
}

void stale(Pool &pool) {
  std::vector<float> host(FRAME / sizeof(float));
  float *frame = pool.take();
  shade<<<1, 32>>>(frame);
  if (!isFixed) pool.give(frame);                                 // cause: stale
  cudaMemcpy(host.data(), frame, FRAME, cudaMemcpyDeviceToHost);  // expect: stale
  if (isFixed) pool.give(frame);
}

void race(Pool &pool) {
  float *host;
  cudaStream_t download, render;
  cudaMallocHost(&host, FRAME);
  cudaStreamCreateWithFlags(&download, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&render, cudaStreamNonBlocking);
  float *frame = pool.take();
  cudaMemcpyAsync(host, frame, FRAME, cudaMemcpyDeviceToHost, download);  // cause: race
  if (isFixed) cudaStreamSynchronize(download);
  pool.give(frame);
  float *next = pool.take();
  cudaMemsetAsync(next, 0, FRAME, render);  // expect: race
  cudaDeviceSynchronize();
  pool.give(next);
  cudaFreeHost(host);
}

int main(int count, char **arguments) {
  std::map<std::string, void (*)(Pool &)> programs = {{"leak", leak}, {"stale", stale}, {"race", race}};
  isFixed = count > 2;
  Pool pool(FRAME, 64);
  programs.at(arguments[1])(pool);
}
