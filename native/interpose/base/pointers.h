// Addresses that arrive as arguments, in 64-bit words.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The driver checks pointers against null and then follows them, so the recorder may too. No mapping begins this low,
// which also rules out a field of a null structure and a small integer given by mistake.
static inline bool is_followable(uint64_t address) { return address >= 4096 && address >> 56 == 0; }

static inline void *pointer_to(uint64_t address) { return (void *)(uintptr_t)address; }
static inline uint64_t word_of(const void *pointer) { return (uintptr_t)pointer; }
