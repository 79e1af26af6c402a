// endless LOAD N: frees a buffer, repeats one kind of load N times, and frees the buffer again. It then prints its peak
// of resident memory in KiB.
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

#define APART __attribute__((noinline))

static CUcontext context;
static CUfunction kernel;
static CUstream stream;
static CUevent event;
static CUdeviceptr buffer;
static volatile int sink;
static __thread void (*inside_call)(void);

static CUresult launch(CUfunction function) {
  return cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, stream, (void *[]){&buffer}, NULL);
}

static CUfunction load_kernel(CUmodule *module, const char *name) {
  CUfunction function;
  OK(cuModuleLoadData(module, name));
  OK(cuModuleGetFunction(&function, *module, name));
  return function;
}

static void steps(long i) {
  OK(launch(kernel));
  if (i % 100 == 99) OK(cuStreamSynchronize(stream));
}

static APART void descend(long turns, int depth) {
  if (!depth) return steps(turns);
  if (turns & 1) {
    descend(turns >> 1, depth - 1);
    sink += 2;
  } else {
    descend(turns >> 1, depth - 1);
    sink *= 3;
  }
}

static void stacks(long i) { descend(i, 24); }

static void compiling(long i) {
  char name[400];
  snprintf(name, sizeof name, "fused_%0300ld", i);
  CUmodule module;
  CUfunction function = load_kernel(&module, name);
  OK(launch(function));
  OK(cuStreamSynchronize(stream));
  OK(cuModuleUnload(module));
}

static void naming(long i) {
  char name[100];
  snprintf(name, sizeof name, "forward and backward, step %ld", i);
  nvtxRangePushA(name);
  steps(i);
  nvtxRangePop();
}

static void *visit(void *unused) {
  OK(cuCtxSetCurrent(context));
  steps(99);
  return unused;
}

static void threads(long i) {
  pthread_t thread;
  OK(pthread_create(&thread, NULL, visit, NULL));
  OK(pthread_join(thread, NULL));
}

static void contexts(long i) {
  CUcontext own;
  CUevent swept;
  OK(cuCtxCreate(&own, NULL, 0, 0));
  OK(cuEventCreate(&swept, 0));
  OK(cuCtxDestroy(own));
}

static void leaking(long i) {
  CUevent lost;
  if (i % 1000 == 0) OK(cuEventCreate(&lost, 0));
  steps(i);
}

static CUresult run_inside_call(const char *symbol) {
  if (inside_call && !strcmp(symbol, "cuEventSynchronize")) inside_call();
  return CUDA_SUCCESS;
}

static void block(void) {
  sink = -1;
  for (;;) pause();
}

static void *wait_for_ever(void *unused) {
  visit(NULL);
  inside_call = block;
  cuEventSynchronize(event);
  return unused;
}

// One thread is in a call from early on.
static void stuck(long i) {
  pthread_t thread;
  if (i == 20000) OK(pthread_create(&thread, NULL, wait_for_ever, NULL));
  while (i == 20000 && sink != -1) usleep(100);
  steps(i);
}

static long repeats;

static void make_calls(void) {
  inside_call = NULL;
  for (long i = 0; i < repeats; i++) steps(i);
}

// All the calls are made beneath one.
static void nested(long i) {
  inside_call = make_calls;
  if (i == 0) OK(cuEventSynchronize(event));
}

// After some work, a kernel faults and the program does not notice.
static void faulting(long i) {
  CUmodule module;
  if (i < 20000) return steps(i);
  if (i == 20000) launch(load_kernel(&module, "trap"));
  cuStreamSynchronize(stream);
}

// After some work, a kernel spins and the program polls in a way that cannot be folded.
static void polling(long i) {
  CUmodule module;
  if (i < 20000) return steps(i);
  uint64_t ns = 3600e9;
  if (i == 20000) OK(cuLaunchKernel(load_kernel(&module, "spin"), 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&ns}, NULL));
  OK(cuCtxSetCurrent(context));
  cuStreamQuery(stream);
}

static void forking(long i) {
  if (i == repeats / 2 && fork() == 0) {
    for (long j = 0; j < repeats; j++) launch(kernel);
    _exit(0);
  }
  if (i == repeats - 1) wait(NULL);
  steps(i);
}

static void slowly(long i) {
  if (i % 1000 == 0) usleep(5000);
  steps(i);
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*repeat)(long);
  } loads[] = {{"steps", steps},       {"stacks", stacks},   {"compiling", compiling}, {"threads", threads},
               {"contexts", contexts}, {"leaking", leaking}, {"stuck", stuck},         {"nested", nested},
               {"faulting", faulting}, {"polling", polling}, {"slowly", slowly},       {"naming", naming},
               {"forking", forking}};
  size_t load = 0;
  while (strcmp(loads[load].name, argv[1]) != 0) load++;
  repeats = atol(argv[2]);
  standin_set_hook(run_inside_call);
  context = use_primary_context();
  nvtxRangePushA("run");
  CUmodule module;
  kernel = load_kernel(&module, "work");
  OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  OK(cuEventCreate(&event, 0));
  OK(cuMemAlloc(&buffer, 4096));
  void *early;
  OK(cuMemAllocHost(&early, 1 << 20));  // allocated
  OK(cuMemFreeHost(early));             // freed

  for (long i = 0; i < repeats; i++) loads[load].repeat(i);

  if (loads[load].repeat == polling) _exit(0);
  cuMemFreeHost(early);  // freed again
  printf("%ld\n", peak_resident_kib());
}
