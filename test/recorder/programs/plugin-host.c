// plugin-host [+deep | +lazy | +apart | +unload | LIBRARY]...: opens each library with RTLD_LOCAL and calls its `run`.
#include <dlfcn.h>
#include <string.h>

#include "check.h"

#ifdef PROFILED
void __gmon_start__(void) {}
#endif

int main(int argc, char **argv) {
  int flags = RTLD_NOW | RTLD_LOCAL;
  void *plugin = NULL;
  int apart = 0;
  for (int i = 1; i < argc; i++) {
    if (!strcmp(argv[i], "+deep")) {
      flags |= RTLD_DEEPBIND;
    } else if (!strcmp(argv[i], "+lazy")) {
      flags ^= RTLD_NOW | RTLD_LAZY;
    } else if (!strcmp(argv[i], "+apart")) {
      apart = 1;
    } else if (!strcmp(argv[i], "+unload")) {
      OK(dlclose(plugin));
    } else {
      CHECK(plugin = apart ? dlmopen(LM_ID_NEWLM, argv[i], flags) : dlopen(argv[i], flags));
      printf("%d\n", ((int (*)(void))dlsym(plugin, "run"))());
    }
  }
}
