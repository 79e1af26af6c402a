// busy-loader PLUGIN: threads open, look into and close a library while others make their first calls.
#include <dlfcn.h>
#include <pthread.h>

#include "check.h"

enum { THREADS = 6, ROUNDS = 100 };

static void *load(void *path) {
  for (int i = 0; i < ROUNDS; i++) {
    void *plugin = dlopen(path, RTLD_NOW), *driver = dlopen("libcuda.so.1", RTLD_NOW);
    CHECK(plugin && dlsym(driver, "cuMemFree_v2"));
    free(malloc(1 << (i % 20)));
    OK(((int (*)(void))dlsym(plugin, "run"))());
    OK(dlclose(plugin));
  }
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t threads[THREADS];
  OK(cuInit(0));
  for (int i = 0; i < THREADS; i++) OK(pthread_create(&threads[i], NULL, load, argv[1]));
  for (int i = 0; i < THREADS; i++) OK(pthread_join(threads[i], NULL));
}
