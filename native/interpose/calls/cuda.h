// The few facts about CUDA's ABI that hand-written code needs, so that building takes no toolkit.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The driver and the runtime give these the same numbers.
enum {
  RESULT_SUCCESS = 0,
  RESULT_INVALID_VALUE = 1,
  RESULT_NOT_INITIALIZED = 3,
  RESULT_DEINITIALIZED = 4,
  RESULT_SYMBOL_NOT_FOUND = 302,
  RESULT_NOT_READY = 600,
};

// The driver checks pointers against null and then follows them, so the recorder may too. No mapping begins this low,
// which also rules out a field of a null structure and a small integer given by mistake.
static inline bool is_followable(uint64_t address) { return address >= 4096 && address >> 56 == 0; }

static inline void *pointer_to(uint64_t address) { return (void *)(uintptr_t)address; }
static inline uint64_t word_of(const void *pointer) { return (uintptr_t)pointer; }
