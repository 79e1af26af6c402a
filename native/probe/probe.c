// The small CUDA program that `cutrace doctor` records. It prints the name of each GPU, or why the driver did not load.
// The trace tells the rest. `--peek` exits with 0 if the system call that samples need is permitted.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

enum { LAUNCHES = 20, WATCHER_MICROSECONDS = 100 * 1000 };

static const char EMPTY_KERNEL[] =
    ".version 6.0\n.target sm_50\n.address_size 64\n.visible .entry _Z5emptyv() { ret; }\n";

static int can_peek(void) {
  char from = 0, to;
  return process_vm_readv(getpid(), &(struct iovec){&to, 1}, 1, &(struct iovec){&from, 1}, 1, 0) == 1;
}

// Gives the recorder a stream to mark, on the first GPU.
static void launch_kernels(void *driver) {
  int (*retain)(void **, int) = dlsym(driver, "cuDevicePrimaryCtxRetain");
  int (*set_current)(void *) = dlsym(driver, "cuCtxSetCurrent");
  int (*load)(void **, const void *) = dlsym(driver, "cuModuleLoadData");
  int (*get_function)(void **, void *, const char *) = dlsym(driver, "cuModuleGetFunction");
  int (*launch)(void *, int, int, int, int, int, int, int, void *, void **, void **) = dlsym(driver, "cuLaunchKernel");
  int (*synchronize)(void) = dlsym(driver, "cuCtxSynchronize");
  if (!retain || !set_current || !load || !get_function || !launch || !synchronize) return;
  void *context, *module, *kernel;
  if (retain(&context, 0) || set_current(context) || load(&module, EMPTY_KERNEL) ||
      get_function(&kernel, module, "_Z5emptyv"))
    return;
  for (int i = 0; i < LAUNCHES; i++) launch(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
  synchronize();
  usleep(WATCHER_MICROSECONDS);
}

int main(int argc, char **argv) {
  (void)argv;
  if (argc > 1) return !can_peek();
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (!driver) {
    puts(dlerror());
    return 1;
  }
  int (*init)(unsigned) = dlsym(driver, "cuInit");
  int (*get_count)(int *) = dlsym(driver, "cuDeviceGetCount");
  int (*get_name)(char *, int, int) = dlsym(driver, "cuDeviceGetName");
  if (!init || !get_count || !get_name) {
    puts("libcuda.so.1 is not a CUDA driver");
    return 1;
  }

  int count = 0;
  if (init(0) != 0 || get_count(&count) != 0) return 0;
  for (int device = 0; device < count; device++) {
    char name[256];
    puts(get_name(name, sizeof name, device) == 0 ? name : "unnamed");
  }
  fflush(stdout);
  if (count > 0) launch_kernels(driver);
  return 0;
}
