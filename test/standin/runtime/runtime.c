// A stand-in runtime, shared or static, for major version RUNTIME_MAJOR. It finds the driver as the real one does.
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>

#include "standin_runtime.h"

// clang-format off
#define DRIVER_FUNCTIONS(each)              \
  each(cuDevicePrimaryCtxRetain, 7000)      \
  each(cuDevicePrimaryCtxReset, 11000)      \
  each(cuCtxGetCurrent, 4000)               \
  each(cuCtxSetCurrent, 4000)               \
  each(cuCtxGetDevice, 2000)                \
  each(cuCtxSynchronize, 2000)              \
  each(cuMemAlloc, 3020)                    \
  each(cuMemFree, 3020)                     \
  each(cuMemcpyHtoD, 3020)                  \
  each(cuMemcpyDtoH, 3020)                  \
  each(cuStreamCreate, 2000)                \
  each(cuStreamSynchronize, 2000)           \
  each(cuEventCreate, 2000)                 \
  each(cuEventRecord, 2000)                 \
  each(cuEventQuery, 2000)
// clang-format on

#define DECLARE(name, since) __typeof__(&name) name;
#define LOOK_UP(name, since) driver.resolve(#name, (void **)&driver.name, since, 0, NULL);

static struct {
  __typeof__(&cuGetProcAddress_v2) resolve;
  void *first_resolver;
  DECLARE(cuInit, 2000)
  DRIVER_FUNCTIONS(DECLARE)
} driver;

static cudaError_t load_error = cudaErrorInsufficientDriver;
static _Atomic CUcontext primaries[8];
static __thread int chosen_device;
static __thread cudaError_t last_error;

static void load_driver(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) return;
  driver.resolve = dlsym(library, "cuGetProcAddress_v2");
  if (RUNTIME_MAJOR >= 13) driver.resolve("", &driver.first_resolver, 0, 0, NULL);
  LOOK_UP(cuInit, 2000)
  driver.resolve("cuGetProcAddress", &driver.first_resolver, 11030, 0, NULL);
  driver.resolve("cuGetProcAddress", (void **)&driver.resolve, 12000, 0, NULL);
  // From 13.1 the rest of the code is far from its beginning.
  if (RUNTIME_MAJOR >= 13) __asm__ volatile(".rept 65536; nop; .endr");
  DRIVER_FUNCTIONS(LOOK_UP)
  load_error = driver.cuInit(0);
}

static cudaError_t load(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load_driver);
  return load_error;
}

static cudaError_t remember(cudaError_t error) {
  if (error && error != CUDA_ERROR_NOT_READY) last_error = error;
  return error;
}

#define TRY(call)                          \
  do {                                     \
    cudaError_t failure = (call);          \
    if (failure) return remember(failure); \
  } while (0)

static cudaError_t bind_primary(int device) {
  if (device < 0 || device >= 8) return CUDA_ERROR_INVALID_DEVICE;
  CUcontext context = primaries[device];
  if (!context) TRY(driver.cuDevicePrimaryCtxRetain(&context, device));
  chosen_device = device;
  return driver.cuCtxSetCurrent(primaries[device] = context);
}

// Uses whatever context is current, and otherwise the chosen device's primary one.
static cudaError_t prepare(void) {
  CUcontext context;
  TRY(load());
  TRY(driver.cuCtxGetCurrent(&context));
  return context ? cudaSuccess : bind_primary(chosen_device);
}

#define FORWARD(call) \
  TRY(prepare());     \
  return remember(driver.call)

cudaError_t cudaRuntimeGetVersion(int *version) {
  *version = RUNTIME_MAJOR * 1000;
  return cudaSuccess;
}

cudaError_t cudaGetLastError(void) {
  cudaError_t error = last_error;
  last_error = cudaSuccess;
  return error;
}

cudaError_t cudaSetDevice(int device) {
  TRY(load());
  return remember(bind_primary(device));
}

cudaError_t cudaGetDevice(int *device) {
  TRY(load());
  if (driver.cuCtxGetDevice(device)) *device = chosen_device;
  return cudaSuccess;
}

cudaError_t cudaDeviceReset(void) {
  TRY(load());
  TRY(driver.cuDevicePrimaryCtxReset(chosen_device));
  primaries[chosen_device] = NULL;
  return driver.cuCtxSetCurrent(NULL);
}

cudaError_t cudaDeviceSynchronize(void) { FORWARD(cuCtxSynchronize()); }

cudaError_t cudaMalloc(void **pointer, size_t size) { FORWARD(cuMemAlloc((CUdeviceptr *)pointer, size)); }

cudaError_t cudaFree(void *pointer) { FORWARD(cuMemFree((uintptr_t)pointer)); }

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, int kind) {
  TRY(prepare());
  if (kind == cudaMemcpyHostToDevice) return remember(driver.cuMemcpyHtoD((uintptr_t)to, from, size));
  return remember(driver.cuMemcpyDtoH(to, (uintptr_t)from, size));
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) { FORWARD(cuStreamCreate(stream, 0)); }

cudaError_t cudaStreamSynchronize(cudaStream_t stream) { FORWARD(cuStreamSynchronize(stream)); }

cudaError_t cudaEventCreate(cudaEvent_t *event) { FORWARD(cuEventCreate(event, 0)); }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) { FORWARD(cuEventRecord(event, stream)); }

cudaError_t cudaEventQuery(cudaEvent_t event) { FORWARD(cuEventQuery(event)); }

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                             unsigned long long flags, int *status) {
  TRY(load());
  return remember(driver.resolve(name, function, (int)version, flags, status));
}
