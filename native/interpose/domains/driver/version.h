#pragma once

#define DRIVER_SONAME "libcuda.so.1"

// Defines the loaded driver's path and versions. Not under the recorder lock.
void define_driver_version(void);
