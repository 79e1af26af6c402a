// Stands in until the generated table is part of the build.
#include "resolve/entry_point.h"

__attribute__((weak)) EntryPoint entry_points[1];
__attribute__((weak)) const size_t entry_point_count = 0;
__attribute__((weak)) const int entry_point_cuda_version = 0;
