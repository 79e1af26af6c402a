// Appending to the calling thread's call chunk, without a lock:
//
//   uint8_t *at = log_reserve(thread, most_bytes);  // then read the clock: records stand in order of their start
//   if (at) log_commit(thread, write_fields(at));
//
// Reserved bytes may hold anything. Nothing else may be logged on the thread between the two steps.
#pragma once

#include "log/chunk.h"
#include "log/file.h"
#include "log/thread.h"

// Fields of CallChunk.
enum { RECORD_CALL = 1, RECORD_ADDENDUM = 2, RECORD_MARK = 3, RECORD_THREAD = 4 };

typedef enum {
  MARK_THREAD_EXIT,
  MARK_THREAD_NAME,
  MARK_RANGE_PUSH,
  MARK_RANGE_POP,
  MARK_RANGE_START,
  MARK_RANGE_END,
  MARK_CALLBACK_ENTER,
  MARK_CALLBACK_LEAVE,
} MarkKind;

// Starts and ends a thread's records. Its chunk stays with the Thread, for the next thread to fill.
void log_begin_thread(Thread *thread);
void log_end_thread(Thread *thread);

uint8_t *log_reserve_in_new_chunk(Thread *thread, size_t size);
void log_drop_retired(Thread *thread, Chunk *chunk);

// Room for `size` bytes, at most MAX_RECORD_SIZE. NULL once logging has stopped.
static inline uint8_t *log_reserve(Thread *thread, size_t size) {
  if (likely(chunk_room(thread->chunk) >= size && !file_has_stopped())) return thread->chunk->cursor;
  return log_reserve_in_new_chunk(thread, size);
}

static inline void log_commit(Thread *thread, uint8_t *end) { chunk_commit(thread->chunk, end); }

// Keeps the thread's present chunk mapped, even once it is full, for as long as a record in it may be amended. Holds
// that remain when the thread exits are dropped.
static inline Chunk *log_hold(Thread *thread) {
  thread->chunk->holds++;
  return thread->chunk;
}

static inline void log_release(Thread *thread, Chunk *chunk) {
  if (--chunk->holds == 0 && unlikely(chunk != thread->chunk)) log_drop_retired(thread, chunk);
}

// Takes back `record`, which is in the held `chunk`, and all that followed it. Fails if they span chunks.
static inline bool log_retract(Thread *thread, Chunk *chunk, uint8_t *record) {
  if (chunk != thread->chunk) return false;
  chunk_commit(chunk, record);
  return true;
}

// Logs a Mark at the present time.
void log_mark(Thread *thread, MarkKind kind, uint32_t text, uint64_t id, uint32_t site);

// Counts a call of the program's that is not logged, and one that the recorder made itself.
static inline void log_count(Thread *thread, uint32_t function) { thread->counters[2 * function] += function != 0; }
static inline void log_count_own(Thread *thread, uint32_t function) {
  thread->counters[2 * function + 1] += function != 0;
}
