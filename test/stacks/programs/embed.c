// Usage: embed LIBPYTHON SCRIPT ARGUMENT...
// Calls CUDA before Python is loaded, runs a script with the library opened privately, and calls CUDA after it is gone.
#include <dlfcn.h>

#include "check.h"

int main(int argc, char **argv) {
  cuMemFree(1000);
  void *python = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  CHECK(python);
  int (*run)(int, char **) = dlsym(python, "Py_BytesMain");
  OK(run(argc - 1, argv + 1));
  OK(dlclose(python));
  cuMemFree(1001);
}
