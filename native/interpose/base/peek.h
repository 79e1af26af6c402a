// Copies memory that another thread may change, free or unmap at any moment. The kernel does the reading, so a bad
// address is a failure and never a fault.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Whether all `size` bytes were copied.
bool peek(void *to, const void *from, size_t size);
