#include "c10.h"

#include <cstdio>

void c10::reportMemoryUsageToProfiler(void *, int64_t size, size_t allocated, size_t reserved, Device device) {
  printf("usage %ld %zu %zu %d\n", size, allocated, reserved, device.type);
}

void c10::reportOutOfMemoryToProfiler(int64_t size, size_t allocated, size_t reserved, Device device) {
  printf("failure %ld %zu %zu %d\n", size, allocated, reserved, device.type);
}
