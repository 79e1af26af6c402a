// Addresses that arrive as arguments, in 64-bit words.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Rules out null, a field of a null structure and a small integer given by mistake. That is enough only for memory that
// the driver is known to have used; for any other, see base/readable.h.
static inline bool is_followable(uint64_t address) { return address >= 4096 && address >> 56 == 0; }

static inline void *pointer_to(uint64_t address) { return (void *)(uintptr_t)address; }
static inline uint64_t word_of(const void *pointer) { return (uintptr_t)pointer; }
