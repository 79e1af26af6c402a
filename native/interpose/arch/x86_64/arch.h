// What the recorder needs from the processor. A port supplies a folder like this one.
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

// The kernel's name for the clock source that arch_cycles reads.
#define ARCH_CLOCK_SOURCE "tsc"

// Whether a relocation of this type stores a symbol's address in a word.
static inline bool arch_relocation_is_address(uint32_t type) {
  return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}

// Calls `function` with the stack pointer at `top`, which is aligned to a page.
void arch_call_on_stack(void (*function)(void *), void *argument, void *top);

// The processor may read the counter before earlier instructions are done, but no later store is seen before it has.
static inline uint64_t arch_cycles(void) { return __builtin_ia32_rdtsc(); }

// Waits for earlier instructions first.
static inline uint64_t arch_cycles_after(void) {
  __builtin_ia32_lfence();
  return __builtin_ia32_rdtsc();
}
