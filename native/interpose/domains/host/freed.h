// Finds the pointer into CUDA's memory, if any, that libc's allocator was given before it crashed or aborted.
#pragma once

#include <stdint.h>
#include <ucontext.h>

// The allocator works with the address of a block's header, which hardly anything else would compute. 0 if no such
// address is left in a register or near the top of the stack.
uint64_t freed_by_header(const ucontext_t *context);

// Where it refuses a pointer at once, it keeps nothing of it, but its caller may have. A guess, or 0.
uint64_t freed_by_caller(const ucontext_t *context);
