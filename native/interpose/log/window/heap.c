#include "log/window/heap.h"

#include <string.h>

#include "base/fork.h"
#include "base/memory.h"
#include "log/file.h"

enum { GRAIN = 32, CLASSES = 64, MAPPED_SIZE = 16 << 10 };

// By size: in steps of GRAIN up to 1 KiB, and then in powers of two.
static void *free_pieces[CLASSES];

static size_t class_of(size_t *size) {
  size_t grains = (*size + GRAIN - 1) / GRAIN;
  if (grains <= GRAIN) return *size = grains * GRAIN, grains;
  size_t bits = 64 - (size_t)__builtin_clzll(*size - 1);
  *size = (size_t)1 << bits;
  return GRAIN + bits;
}

void *heap_allocate(size_t size) {
  void *piece;
  if (size > MAPPED_SIZE) {
    piece = memory_map(size);
  } else {
    void **list = &free_pieces[class_of(&size)];
    piece = *list;
    if (piece) *list = *(void **)piece;
    piece = piece ? memset(piece, 0, size) : memory_allocate(size);
  }
  if (!piece) file_stop(LOSS_MEMORY);
  return piece;
}

void heap_free(void *piece, size_t size) {
  if (!piece) return;
  if (size > MAPPED_SIZE) return memory_unmap(piece, size);
  void **list = &free_pieces[class_of(&size)];
  *(void **)piece = *list;
  *list = piece;
}

static void forget_pieces(void) { memset(free_pieces, 0, sizeof free_pieces); }
RESET_AFTER_FORK(forget_pieces);
