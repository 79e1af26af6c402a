#include "domains/host/freed.h"

#include "base/readable.h"
#include "domains/driver/memory.h"
#include "signal_context.h"
#include "stacks/bounds.h"

// glibc's allocator has a header before each block. CUDA's allocations are aligned to at least this much.
enum { CHUNK_HEADER = 16, CUDA_ALIGNMENT = 256, SEARCHED_STACK = 1024 };

static bool may_start_cuda_memory(uint64_t address) {
  return address % CUDA_ALIGNMENT == 0 && is_near_cuda_memory(address);
}

static bool is_header(uint64_t word) { return may_start_cuda_memory(word + CHUNK_HEADER); }

// The allocator has just read the header.
static bool follows_header(uint64_t word) {
  return may_start_cuda_memory(word) && is_readable(word - CHUNK_HEADER, CHUNK_HEADER + 1);
}

static uint64_t find_word(const ucontext_t *context, bool (*fits)(uint64_t)) {
  for (int i = 0; i < ARCH_GENERAL_REGISTERS; i++) {
    if (fits(context_register(context, i))) return context_register(context, i);
  }
  uintptr_t at = context_stack_pointer(context), end = at + readable_size(at, SEARCHED_STACK);
  for (; at + sizeof at <= end; at += sizeof at) {
    if (fits(stack_word(at))) return stack_word(at);
  }
  return 0;
}

uint64_t freed_by_header(const ucontext_t *context) {
  uint64_t header = find_word(context, is_header);
  return header ? header + CHUNK_HEADER : 0;
}

uint64_t freed_by_caller(const ucontext_t *context) { return find_word(context, follows_header); }
