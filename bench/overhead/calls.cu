// A worker for overhead.js: each round gives the host's cost, in nanoseconds, of four common runtime calls.
#include <cuda_runtime.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <chrono>
#include <cstdio>

__global__ void empty(float *, float *, int) {}

template <class Call>
static double nanoseconds_each(Call call) {
  const int calls = 5000;
  // Other workers have had the caches and the GPU since the last round.
  for (int i = 0; i < calls / 10; i++) call();
  cudaDeviceSynchronize();
  auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; i++) call();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / calls;
}

static int connect_to(const char *path) {
  sockaddr_un address = {AF_UNIX, ""};
  snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
  int fd = socket(AF_UNIX, SOCK_STREAM, 0);
  return connect(fd, reinterpret_cast<sockaddr *>(&address), sizeof address) == 0 ? fd : -1;
}

int main(int argc, char **argv) {
  float *a, *b;
  void *block;
  int device;
  cudaStream_t stream;
  cudaEvent_t event;
  int runner = argc == 2 ? connect_to(argv[1]) : -1;
  if (runner < 0 || cudaMalloc(&a, 4096) || cudaMalloc(&b, 4096) || cudaStreamCreate(&stream) ||
      cudaEventCreateWithFlags(&event, cudaEventDisableTiming)) {
    return 1;
  }
  char go;
  do {
    double query = nanoseconds_each([&] { cudaGetDevice(&device); });
    double record = nanoseconds_each([&] { cudaEventRecord(event, stream); });
    double launch = nanoseconds_each([&] { empty<<<1, 1, 0, stream>>>(a, b, 1); });
    double allocate = nanoseconds_each([&] {
      cudaMallocAsync(&block, 4096, stream);
      cudaFreeAsync(block, stream);
    });
    if (cudaDeviceSynchronize() || cudaGetLastError()) return 1;
    dprintf(runner, "{\"getDevice\":%f,\"eventRecord\":%f,\"launch\":%f,\"mallocFreeAsync\":%f}\n", query, record,
            launch, allocate);
  } while (recv(runner, &go, 1, 0) == 1);
}
