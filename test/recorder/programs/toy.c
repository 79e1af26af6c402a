// libtoy.so: a made-up library that, like NCCL, has result codes of its own and calls the driver.
#include "check.h"

enum { TOY_IN_PROGRESS = 7 };

int toyGetVersion(int *version) {
  *version = 22703;
  return 0;
}

int toyReserve(CUdeviceptr *address, size_t size) { return cuMemAlloc_v2(address, size); }

int toyFits(size_t size) { return size == 0; }

int toyQuery(CUdeviceptr address) { return address ? TOY_IN_PROGRESS : 0; }

// The call table lacks this one.
double toyFuture(double value) { return 2 * value; }
