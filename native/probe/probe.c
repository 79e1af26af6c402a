// The smallest CUDA program, which `cutrace doctor` records. It prints the name of each GPU, or why the driver did not
// load. The trace tells the rest.
#include <dlfcn.h>
#include <stdio.h>

int main(void) {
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
  return 0;
}
