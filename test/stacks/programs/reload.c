// Usage: reload THREADS ROUNDS PLUGIN...
// Each thread loads the plugins in turn, calls CUDA through them and unloads them.
#include <pthread.h>

#include "probe.h"

static int rounds, plugin_count;
static char **plugins;

static void *cycle(void *first) {
  for (int i = 0; i < rounds; i++) {
    void *plugin = dlopen(plugins[((intptr_t)first + i) % plugin_count], RTLD_NOW);
    CHECK(plugin);
    void (*enter)(void (*)(void)) = dlsym(plugin, "enter");
    for (int call = 0; call < 2; call++) enter(probe);
    OK(dlclose(plugin));
  }
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t threads[16];
  intptr_t thread_count = atoi(argv[1]);
  rounds = atoi(argv[2]);
  plugins = argv + 3;
  plugin_count = argc - 3;
  for (intptr_t i = 0; i < thread_count; i++) OK(pthread_create(&threads[i], NULL, cycle, (void *)i));
  for (intptr_t i = 0; i < thread_count; i++) OK(pthread_join(threads[i], NULL));
}
