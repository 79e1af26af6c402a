#include "log/thread.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fork.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/wire.h"
#include "log/clock.h"
#include "log/definitions.h"
#include "log/functions.h"
#include "log/log.h"
#include "resolve/loader.h"
#include "stacks/nvtx/ranges.h"

enum { THREAD_FIELD_ID = 1, THREAD_FIELD_TID, THREAD_FIELD_NAME, THREAD_FIELD_START };

THREAD_LOCAL Thread *current_thread;

// Structures are reused, with their chunks, so memory follows the threads that are alive at once.
static Thread *all_threads, *idle_threads;
static _Atomic size_t peak_count;
static uint32_t last_id;
static pthread_key_t exit_key;
static bool has_exit_key;

size_t thread_peak_count(void) { return peak_count; }

static void define_thread(const Thread *thread) {
  uint8_t *at = definition_begin(DEFINE_THREAD, 4 * WIRE_MAX_FIELD + THREAD_NAME_SIZE);
  if (!at) return;
  at = wire_uint(at, THREAD_FIELD_ID, thread->id);
  at = wire_uint(at, THREAD_FIELD_TID, thread->tid);
  at = wire_string(at, THREAD_FIELD_NAME, thread->name);
  definition_commit(wire_fixed64(at, THREAD_FIELD_START, thread->start));
}

// Needs the lock.
static void rename_thread(Thread *thread, const char *name) {
  if (strncmp(thread->name, name, THREAD_NAME_SIZE - 1) == 0) return;
  memset(thread->name, 0, THREAD_NAME_SIZE);
  memcpy(thread->name, name, strnlen(name, THREAD_NAME_SIZE - 1));
  define_thread(thread);
}

void thread_refresh_name(Thread *thread) {
  PRESERVE_ERRNO;
  char name[THREAD_NAME_SIZE] = "";
  recorder_lock();
  if (prctl(PR_GET_NAME, name) == 0) rename_thread(thread, name);
  recorder_unlock();
}

EXPORT int pthread_setname_np(pthread_t handle, const char *name) {
  static void *_Atomic next;
  int error = ((__typeof__(&pthread_setname_np))next_function(&next, "pthread_setname_np"))(handle, name);
  if (error || !file_is_ours()) return error;
  recorder_lock();
  for (Thread *thread = all_threads; thread; thread = thread->next) {
    if (thread->id && pthread_equal(thread->handle, handle)) rename_thread(thread, name);
  }
  recorder_unlock();
  return 0;
}

Thread *thread_with_tid(uint32_t tid) {
  Thread *thread = all_threads;
  while (thread && (!thread->id || thread->tid != tid)) thread = thread->next;
  return thread;
}

static void thread_exit(void *state) {
  Thread *thread = state;
  // Other destructors may still call CUDA, so let them all run once first.
  if (!thread->exiting) {
    thread->exiting = true;
    pthread_setspecific(exit_key, thread);
    return;
  }
  thread_refresh_name(thread);
  log_end_thread(thread);
  current_thread = NULL;
  memset(&thread->calls, 0, sizeof thread->calls);
  memset(&thread->stacks, 0, sizeof thread->stacks);
  recorder_lock();
  thread->id = 0;
  thread->next_idle = idle_threads;
  idle_threads = thread;
  recorder_unlock();
}

// Done at load, because setting one of the first 32 keys needs no malloc.
__attribute__((constructor)) static void create_exit_key(void) {
  if (!has_exit_key) has_exit_key = pthread_key_create(&exit_key, thread_exit) == 0;
}

static Thread *create_thread(void) {
  Thread *thread = memory_map(sizeof *thread);
  if (!thread) return NULL;
  thread->chunk = &thread->no_chunk;
  thread->counters = chunk_create_counters(2 * function_id_limit(), &thread->counter_chunk);
  if (!thread->counters) {
    memory_unmap(thread, sizeof *thread);
    return NULL;
  }
  peak_count++;
  thread->next = all_threads;
  return all_threads = thread;
}

// Needs the lock.
static Thread *adopt_calling_thread(void) {
  Thread *thread = idle_threads ? idle_threads : create_thread();
  if (!thread) {
    file_stop(LOSS_MEMORY);
    return NULL;
  }
  idle_threads = thread->next_idle;
  thread->id = ++last_id;
  thread->tid = (uint32_t)syscall(SYS_gettid);
  thread->handle = pthread_self();
  thread->start = clock_ticks();
  thread->exiting = false;
  prctl(PR_GET_NAME, thread->name);
  define_thread(thread);
  log_begin_thread(thread);
  return thread;
}

COLD Thread *thread_start(void) {
  PRESERVE_ERRNO;
  recorder_lock();
  create_exit_key();
  Thread *thread = current_thread = file_open() ? adopt_calling_thread() : NULL;
  recorder_unlock();
  if (thread && has_exit_key) pthread_setspecific(exit_key, thread);
  if (thread) ranges_catch_up(thread);
  return thread;
}

// The fork may have come from inside a call, which will return in the child too and must not touch the parent's file.
static void orphan(Thread *thread) {
  thread->orphaned = true;
  chunk_detach(thread->chunk);
  for (Chunk *chunk = thread->retired; chunk; chunk = chunk->next) chunk_detach(chunk);
  if (thread->counter_chunk) chunk_detach(thread->counter_chunk);
  if (has_exit_key) pthread_setspecific(exit_key, NULL);
}

static void forget_threads(void) {
  if (current_thread) orphan(current_thread);
  current_thread = all_threads = idle_threads = NULL;
  peak_count = 0;
  last_id = 0;
}
RESET_AFTER_FORK(forget_threads);
