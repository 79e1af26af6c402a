#include "base/memory.h"

#include <stdint.h>
#include <sys/mman.h>

#include "base/compiler.h"
#include "base/fork.h"
#include "base/lock.h"

enum { BLOCK_SIZE = 256 << 10, ALIGNMENT = 16 };

static uint8_t *block;
static size_t block_room;

void *memory_map(size_t size) {
  PRESERVE_ERRNO;
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory == MAP_FAILED ? NULL : memory;
}

void memory_unmap(void *memory, size_t size) {
  PRESERVE_ERRNO;
  munmap(memory, size);
}

void memory_release(void *memory, size_t size) {
  PRESERVE_ERRNO;
  (void)mmap(memory, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
}

void *memory_allocate(size_t size) {
  size = (size + ALIGNMENT - 1) & -(size_t)ALIGNMENT;
  if (size > BLOCK_SIZE / 4) return memory_map(size);
  recorder_lock();
  if (size > block_room) {
    block = memory_map(BLOCK_SIZE);
    block_room = block ? BLOCK_SIZE : 0;
  }
  void *piece = block;
  if (piece) {
    block += size;
    block_room -= size;
  }
  recorder_unlock();
  return piece;
}

static void drop_block(void) { block_room = 0; }
RESET_AFTER_FORK(drop_block);
