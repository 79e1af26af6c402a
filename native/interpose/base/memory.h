// Memory that does not come from the program's allocator, which may itself be calling CUDA. All of it is zeroed, and
// NULL means that there is none.
#pragma once

#include <stddef.h>

// Whole pages, which cost nothing until touched.
void *memory_map(size_t size);
void memory_unmap(void *memory, size_t size);

// Gives the pages back and keeps their addresses, which read as zeros.
void memory_release(void *memory, size_t size);

// A piece aligned to 16 bytes that is never freed. Takes the recorder lock.
void *memory_allocate(size_t size);
