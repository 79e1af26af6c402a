// allocator-user LIBRARY INIT ALLOCATE FREE: opens libc10_cuda as Python does, and calls the methods at these offsets.
#include <dlfcn.h>
#include <link.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

extern "C" {
int cuInit(unsigned);
int cuDevicePrimaryCtxRetain(void **, int);
int cuCtxSetCurrent(void *);
int cuStreamCreate(void **, unsigned);
}

int main(int, char **argv) {
  void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL), *context, *side;
  link_map *map;
  if (!library || dlinfo(library, RTLD_DI_LINKMAP, &map)) return fputs(dlerror(), stderr);
  void *allocator = *(void **)dlsym(library, "_ZN3c104cuda20CUDACachingAllocator9allocatorE");
  auto method = [&](int argument) { return map->l_addr + strtoul(argv[argument], nullptr, 16); };
  auto allocate = (void *(*)(void *, size_t, void *))method(3);
  auto release = (void (*)(void *, void *))method(4);
  if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) || cuStreamCreate(&side, 1))
    return 1;

  ((void (*)(void *, int))method(2))(allocator, 1);
  void *first = allocate(allocator, 100, nullptr);
  allocate(allocator, 600, nullptr);
  release(allocator, allocate(allocator, 5000, side));
  try {
    allocate(allocator, 1ul << 40, side);
  } catch (...) {
    puts("caught");
  }
  fflush(stdout);
  if (fork() == 0) release(allocator, first), _exit(0);
  wait(nullptr);
}
