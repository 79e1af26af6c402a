// toy-user [LIBRARY]: calls libtoy.so through its linked symbols or, built with BY_DLSYM, by looking them up.
#include <dlfcn.h>

#include "check.h"

int toyReserve(CUdeviceptr *address, size_t size);
int toyFits(size_t size);
int toyQuery(CUdeviceptr address);
double toyFuture(double value);

#ifdef BY_DLSYM
#define TOY(symbol) ((__typeof__(&symbol))dlsym(library, #symbol))
#else
#define TOY(symbol) symbol
#endif

int main(int argc, char **argv) {
#ifdef BY_DLSYM
  CHECK(!dlsym(RTLD_DEFAULT, "toyReserve"));
  void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
#endif
  use_primary_context();
  CUdeviceptr address;
  OK(TOY(toyReserve)(&address, 4096));
  OK(TOY(toyFits)(1) || TOY(toyFits)(2) || TOY(toyFits)(101));
  for (volatile int i = 0; i < 4; i++) CHECK(TOY(toyQuery)(address) == 7);
  CHECK(TOY(toyFuture)(1.25) == 2.5);
}
