// plugin-host [+deep | +unload | LIBRARY]...: opens each library with RTLD_LOCAL and calls its `run`.
#include <dlfcn.h>
#include <string.h>

#include "check.h"

int main(int argc, char **argv) {
  int flags = RTLD_NOW | RTLD_LOCAL;
  void *plugin = NULL;
  for (int i = 1; i < argc; i++) {
    if (!strcmp(argv[i], "+deep")) {
      flags |= RTLD_DEEPBIND;
    } else if (!strcmp(argv[i], "+unload")) {
      OK(dlclose(plugin));
    } else {
      CHECK(plugin = dlopen(argv[i], flags));
      printf("%d\n", ((int (*)(void))dlsym(plugin, "run"))());
    }
  }
}
