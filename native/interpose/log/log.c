#include "log/log.h"

#include "base/wire.h"
#include "log/clock.h"

enum { MARK_FIELD_KIND = 1, MARK_FIELD_TIME, MARK_FIELD_TEXT, MARK_FIELD_ID, MARK_FIELD_SITE };

// The call chunks of all threads together stay about this large, however many threads there are.
enum { MAPPED_BUDGET = 32 << 20 };

static size_t next_chunk_size(const Thread *thread) {
  size_t size = chunk_next_size(thread->chunk);
  while (size > CHUNK_FIRST_SIZE && size * thread_peak_count() > MAPPED_BUDGET) size /= 2;
  return size & -(size_t)FILE_PAGE_SIZE;
}

static void name_writer(Thread *thread) {
  log_commit(thread, wire_present_uint(thread->chunk->cursor, RECORD_THREAD, thread->id));
}

static void retire_chunk(Thread *thread) {
  Chunk *chunk = thread->chunk;
  thread->chunk = &thread->no_chunk;
  if (chunk == &thread->no_chunk) return;
  if (chunk->holds == 0) return chunk_destroy(chunk);
  chunk->next = thread->retired;
  thread->retired = chunk;
}

COLD uint8_t *log_reserve_in_new_chunk(Thread *thread, size_t size) {
  if (thread->orphaned || file_has_stopped()) return NULL;
  Chunk *chunk = chunk_create(CHUNK_CALLS, WIRE_MAX_FIELD + size, next_chunk_size(thread));
  if (!chunk) return NULL;
  retire_chunk(thread);
  thread->chunk = chunk;
  name_writer(thread);
  thread_refresh_name(thread);
  return chunk->cursor;
}

COLD void log_drop_retired(Thread *thread, Chunk *chunk) {
  for (Chunk **link = &thread->retired; *link; link = &(*link)->next) {
    if (*link != chunk) continue;
    *link = chunk->next;
    return chunk_destroy(chunk);
  }
}

void log_mark(Thread *thread, MarkKind kind, uint32_t text, uint64_t id, uint32_t site) {
  uint8_t *at = log_reserve(thread, 6 * WIRE_MAX_FIELD);
  if (!at) return;
  uint64_t now = clock_ticks();
  uint8_t *body = wire_open(at, RECORD_MARK);
  at = wire_uint(body, MARK_FIELD_KIND, kind);
  at = wire_fixed64(at, MARK_FIELD_TIME, now);
  at = wire_uint(at, MARK_FIELD_TEXT, text);
  at = wire_uint(at, MARK_FIELD_ID, id);
  at = wire_uint(at, MARK_FIELD_SITE, site);
  log_commit(thread, wire_close(body, at));
  clock_keep_calibrated(now);
}

void log_begin_thread(Thread *thread) {
  if (chunk_room(thread->chunk) >= WIRE_MAX_FIELD && !file_has_stopped()) {
    name_writer(thread);
  } else {
    retire_chunk(thread);
  }
}

void log_end_thread(Thread *thread) {
  log_mark(thread, MARK_THREAD_EXIT, 0, 0, 0);
  while (thread->retired) log_drop_retired(thread, thread->retired);
  thread->chunk->holds = 0;
}
