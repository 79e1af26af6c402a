#include "log/chunk.h"

#include <sys/mman.h>

#include "base/fork.h"
#include "base/lock.h"
#include "base/memory.h"
#include "log/clock.h"
#include "log/file.h"
#include "log/storage.h"

_Static_assert((size_t)CHUNK_MAX_SIZE <= STORAGE_MAX_ALLOCATION, "a chunk is allocated in one piece");

static Chunk *spare_chunks;
static Chunk *_Atomic unmapped_counters;

static Chunk *take_spare(void) {
  recorder_lock();
  Chunk *chunk = spare_chunks;
  if (chunk) spare_chunks = chunk->next;
  recorder_unlock();
  return chunk ? chunk : memory_allocate(sizeof *chunk);
}

static void give_back(Chunk *chunk) {
  recorder_lock();
  chunk->next = spare_chunks;
  spare_chunks = chunk;
  recorder_unlock();
}

static size_t chunk_size_for(size_t payload) {
  return (sizeof(ChunkHeader) + payload + FILE_PAGE_SIZE - 1) & -(size_t)FILE_PAGE_SIZE;
}

static void write_header(Chunk *chunk, ChunkKind kind, size_t size) {
  ChunkHeader *header = chunk->header;
  header->kind = kind;
  header->size = (uint32_t)size;
  header->ticks = clock_ticks();
  atomic_store_explicit(&header->magic, CHUNK_MAGIC, memory_order_release);
  chunk_amended(chunk, header, header->payload);
}

Chunk *chunk_create(ChunkKind kind, size_t payload, size_t preferred_size) {
  size_t needed = chunk_size_for(payload);
  Chunk *chunk = needed <= CHUNK_MAX_SIZE ? take_spare() : NULL;
  if (!chunk) {
    file_stop(LOSS_MEMORY);
    return NULL;
  }
  FileRegion region;
  if (!file_append(needed, needed > preferred_size ? needed : preferred_size, &region)) {
    give_back(chunk);
    return NULL;
  }
  ChunkHeader *header = region.memory;
  *chunk = (Chunk){
      .header = header,
      .cursor = header->payload,
      .limit = (uint8_t *)header + region.size,
      .write_through = !region.mapped,
      .file_offset = region.offset,
  };
  write_header(chunk, kind, region.size);
  return chunk;
}

uint64_t *chunk_create_counters(size_t count, Chunk **created) {
  size_t size = count * sizeof(uint64_t);
  Chunk *chunk = *created = chunk_create(CHUNK_KIND_COUNTERS, size, 0);
  if (!chunk) return memory_map(size);
  chunk_commit(chunk, chunk->cursor + size);
  if (chunk->write_through) {
    chunk->next = unmapped_counters;
    while (!atomic_compare_exchange_weak(&unmapped_counters, &chunk->next, chunk)) continue;
  }
  return (uint64_t *)chunk->header->payload;
}

static size_t mapped_size(const Chunk *chunk) { return (size_t)(chunk->limit - (uint8_t *)chunk->header); }

void chunk_destroy(Chunk *chunk) {
  memory_unmap(chunk->header, mapped_size(chunk));
  give_back(chunk);
}

void chunk_detach(Chunk *chunk) {
  if (chunk->header && !chunk->write_through) {
    (void)mmap(chunk->header, mapped_size(chunk), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
               0);
  }
  chunk->write_through = false;
}

COLD void chunk_write(Chunk *chunk, const void *begin, const void *end) {
  const uint8_t *bytes = begin;
  file_write(bytes, (size_t)((const uint8_t *)end - bytes), chunk->file_offset + (bytes - (uint8_t *)chunk->header));
}

COLD void chunk_write_commit(Chunk *chunk, const uint8_t *end) {
  if (end > chunk->cursor) chunk_write(chunk, chunk->cursor, end);
  // After a failed write, the committed length must not come to cover bytes that are missing.
  if (!file_has_stopped()) chunk_write(chunk, &chunk->header->committed, &chunk->header->committed + 1);
}

void chunk_flush_counters(void) {
  for (Chunk *chunk = unmapped_counters; chunk; chunk = chunk->next) {
    chunk_write(chunk, chunk->header->payload, chunk->cursor);
  }
}

static void forget_chunks(void) {
  spare_chunks = NULL;
  unmapped_counters = NULL;
}
RESET_AFTER_FORK(forget_chunks);
