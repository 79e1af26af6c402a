// Just enough of PyTorch's c10 to give the same symbols.
#pragma once

#include <cstddef>
#include <cstdint>

namespace c10 {
struct Device {
  int8_t type, index;
};
void reportMemoryUsageToProfiler(void *block, int64_t size, size_t allocated, size_t reserved, Device device);
void reportOutOfMemoryToProfiler(int64_t size, size_t allocated, size_t reserved, Device device);
}  // namespace c10
