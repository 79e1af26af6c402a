// Memory that can be given back, for what the window keeps. All of log/window needs the recorder lock.
#pragma once

#include <stddef.h>

// Zeroed. NULL after stopping all logging for want of memory.
void *heap_allocate(size_t size);
void heap_free(void *piece, size_t size);
