// Stands for a static CUDA runtime. Where the real one would call the driver, it prints the program's stack as offsets.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>

static void libcudart_static_print_stack(void) {
  void *frames[64];
  int count = backtrace(frames, 64);
  for (int at = 0; at < count; at++) {
    Dl_info info;
    struct link_map *module;
    dladdr1(frames[at], &info, (void **)&module, RTLD_DL_LINKMAP);
    if (!module->l_name[0]) printf("%lu ", (unsigned long)frames[at] - module->l_addr);
  }
  puts("");
}

#define PRINTS(name)                \
  int name(void) {                  \
    libcudart_static_print_stack(); \
    return 0;                       \
  }
#define SUCCEEDS(name) \
  int name(void) { return 0; }

PRINTS(cudaFree)
PRINTS(cudaMalloc)
PRINTS(cudaMemcpyAsync_ptsz)
PRINTS(cudaLaunchKernel)
PRINTS(__cudaLaunchKernel)
SUCCEEDS(__cudaGetKernel)
SUCCEEDS(__cudaPushCallConfiguration)
SUCCEEDS(__cudaPopCallConfiguration)
SUCCEEDS(__cudaRegisterFatBinary)
SUCCEEDS(__cudaRegisterFatBinaryEnd)
SUCCEEDS(__cudaUnregisterFatBinary)
SUCCEEDS(__cudaRegisterFunction)
SUCCEEDS(__cudaInitModule)
