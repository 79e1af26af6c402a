// How long the host is held behind a long kernel, before and after each fix that a stall's hint gives for C++.
#include <cublas_v2.h>

#include <chrono>
#include <cstdio>
#include <functional>
#include <thread>
#include <vector>

__global__ void spin(unsigned ms) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  while (now - start < ms * 1000000ull);
}

void launch_fresh(cudaStream_t stream);

using Action = std::function<void()>;
constexpr size_t BYTES = 4096;

static double behind(cudaStream_t busy, const Action &action) {
  cudaDeviceSynchronize();
  spin<<<1, 1, 0, busy>>>(100);
  auto start = std::chrono::steady_clock::now();
  action();
  double ms = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  cudaDeviceSynchronize();
  return ms;
}

static void row(const char *fix, double before, double after) {
  printf("%s\t%.1f\t%.1f\t%s\n", fix, before, after, cudaGetErrorName(cudaGetLastError()));
}

// The time that a launch on `mine` takes while another thread does `other`.
static double launch_beside(cudaStream_t busy, cudaStream_t mine, const Action &other) {
  spin<<<1, 1, 0, busy>>>(100);
  std::thread thread(other);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  auto start = std::chrono::steady_clock::now();
  spin<<<1, 1, 0, mine>>>(0);
  double ms = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  thread.join();
  cudaDeviceSynchronize();
  return ms;
}

int main(int argc, char **) {
  cudaStream_t busy, mine, blocking;
  cudaStreamCreateWithFlags(&busy, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&mine, cudaStreamNonBlocking);
  cudaStreamCreate(&blocking);
  float *device, *pinned, *scratch;
  std::vector<char> pageable(BYTES);
  cudaMalloc(&device, BYTES);
  cudaMallocHost(&pinned, BYTES);
  spin<<<1, 1>>>(0);
  double first = behind(busy, [&] { launch_fresh(mine); });
  if (argc > 1) return printf("%.1f\n", first) < 0;
  row("launch each kernel once", first, behind(busy, [&] { launch_fresh(mine); }));

  auto download = [&](void *to, cudaStream_t stream) {
    return [=] { cudaMemcpyAsync(to, device, BYTES, cudaMemcpyDeviceToHost, stream); };
  };
  auto download_and_wait = [&](cudaStream_t stream) {
    return [=] { download(pinned, stream)(), cudaStreamSynchronize(stream); };
  };
  Action plain_copy = [&] { cudaMemcpy(pageable.data(), device, BYTES, cudaMemcpyDeviceToHost); };
  row("wait for one stream", behind(busy, cudaDeviceSynchronize), behind(busy, [&] { cudaStreamSynchronize(mine); }));
  row("pin the buffer", behind(busy, download(pageable.data(), busy)), behind(busy, download(pinned, busy)));
  row("copy and wait on a stream", launch_beside(blocking, mine, plain_copy),
      launch_beside(blocking, mine, download_and_wait(blocking)));
  row("a stream of your own", behind(blocking, plain_copy), behind(blocking, download_and_wait(mine)));
  row("non-blocking streams", behind(blocking, plain_copy), behind(busy, plain_copy));
  row("the per-thread stream", behind(blocking, plain_copy), behind(blocking, download_and_wait(cudaStreamPerThread)));
  row("the asynchronous memset", behind(blocking, [&] { cudaMemset(pinned, 0, BYTES); }),
      behind(blocking, [&] { cudaMemsetAsync(pinned, 0, BYTES, blocking); }));
  Action pooled = [&] { cudaMallocAsync(&scratch, BYTES, mine), cudaFreeAsync(scratch, mine); };
  pooled();
  row("a pool", behind(busy, [&] { cudaMalloc(&scratch, BYTES), cudaFree(scratch); }), behind(busy, pooled));

  cublasHandle_t blas, spare;
  cublasCreate(&blas);
  cublasSetStream(blas, busy);
  auto dot = [&](float *result) { return [=] { cublasSdot(blas, 64, device, 1, device, 1, result); }; };
  dot(pinned)();
  double to_host = behind(busy, dot(reinterpret_cast<float *>(pageable.data())));
  cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE);
  dot(device + 512)();
  row("cuBLAS's device pointer mode", to_host, behind(busy, dot(device + 512)));
  cublasCreate(&spare);
  row("keep the handle", behind(busy, [&] { cublasDestroy(spare); }), behind(busy, dot(device + 512)));
}
