#include "threads/thread.h"

#include <string.h>

#include "base/fork.h"
#include "base/loader.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/signals.h"
#include "session/session.h"
#include "table/entry_point.h"
#include "threads/pending_marks.h"

THREAD_LOCAL Thread *current_thread;

// Structures are reused, with their chunks, so memory follows the threads that are alive at once.
static Thread *_Atomic all_threads;
static Thread *idle_threads;
static pthread_key_t exit_key;
static bool has_exit_key;

EXPORT int pthread_setname_np(pthread_t handle, const char *name) {
  static void *_Atomic next;
  int error = ((__typeof__(&pthread_setname_np))next_function(&next, "pthread_setname_np"))(handle, name);
  if (error || !file_is_ours()) return error;
  recorder_lock();
  for (Thread *thread = all_threads; thread; thread = thread->next) {
    if (thread->writer.id && pthread_equal(thread->handle, handle)) writer_rename(&thread->writer, name);
  }
  recorder_unlock();
  return 0;
}

Thread *thread_first(void) { return all_threads; }

Thread *thread_with_tid(uint32_t tid) {
  Thread *thread = all_threads;
  while (thread && (!thread->writer.id || thread->writer.tid != tid)) thread = thread->next;
  return thread;
}

void thread_leave_calls(Thread *thread, uint32_t depth) {
  PRESERVE_ERRNO;
  HOLD_SIGNALS;
  CallThreadState *state = &thread->calls;
  if (state->busy) writer_recover(&thread->writer);
  // The hook that follows a change of context may have been missed.
  for (uint32_t i = depth; i < state->open_count; i++) {
    if (state->busy || state->open[i].entry->signature->after) state->context_is_known = false;
  }
  state->busy = 0;
  state->poll_run.count = 0;
  if (depth < state->open_count) {
    state->open_count = depth;
    log_mark(&thread->writer, MARK_KIND_CALLS_LEFT, 0, depth * (UINT8_MAX + 1) + state->flags, 0);
  }
  if (!state->open_count) writer_drop_holds(&thread->writer);
}

void thread_leave_all_calls(void) {
  for (Thread *level = current_thread; level; level = level->above) {
    if (thread_is_in_use(level)) thread_leave_calls(level, 0);
  }
}

static void thread_exit(void *state) {
  HOLD_SIGNALS;
  Thread *thread = state;
  thread_leave_all_calls();
  // Other destructors may still call CUDA, so let them all run once first.
  if (!thread->exiting) {
    thread->exiting = true;
    pthread_setspecific(exit_key, thread);
    return;
  }
  for (size_t i = 0; i < domain_count; i++) {
    if (domains[i].ops->end_thread) domains[i].ops->end_thread();
  }
  writer_end_thread(&thread->writer);
  current_thread = NULL;
  for (Thread *level = thread; level; level = level->above) {
    memset(&level->calls, 0, offsetof(CallThreadState, scratch));
    memset(&level->stacks, 0, sizeof level->stacks);
  }
  recorder_lock();
  thread->writer.id = 0;
  thread->python.state = NULL;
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
  if (!writer_create(&thread->writer)) {
    memory_unmap(thread, sizeof *thread);
    return NULL;
  }
  return thread;
}

static COLD Thread *start_level(Thread *below) {
  PRESERVE_ERRNO;
  recorder_lock();
  if (!below->above) below->above = create_thread();
  Thread *thread = below->above;
  if (thread && thread->writer.id != below->writer.id) {
    thread->writer.level = below->writer.level + 1;
    thread->calls.flags = thread->writer.level * CALL_FLAG_HANDLER_LEVEL;
    writer_join_thread(&thread->writer, &below->writer);
  }
  recorder_unlock();
  return thread;
}

Thread *thread_above(Thread *thread) {
  if (thread->above && thread->above->writer.id == thread->writer.id) return thread->above;
  return thread->writer.level < MAX_LEVEL ? start_level(thread) : NULL;
}

// Needs the lock.
static Thread *adopt_calling_thread(void) {
  Thread *thread = idle_threads ? idle_threads : create_thread();
  if (!thread) {
    file_stop(LOSS_MEMORY);
    return NULL;
  }
  if (!idle_threads) {
    thread->next = all_threads;
    all_threads = thread;
  }
  idle_threads = thread->next_idle;
  thread->handle = pthread_self();
  thread->exiting = false;
  writer_begin_thread(&thread->writer);
  return thread;
}

COLD Thread *thread_start(void) {
  PRESERVE_ERRNO;
  HOLD_SIGNALS;
  // A signal handler may have got here first.
  if (current_thread) return current_thread;
  recorder_lock();
  create_exit_key();
  Thread *thread = current_thread = session_open() ? adopt_calling_thread() : NULL;
  recorder_unlock();
  if (thread && has_exit_key) pthread_setspecific(exit_key, thread);
  if (thread) pending_log_all(&thread->writer);
  for (size_t i = 0; thread && i < domain_count; i++) {
    if (domains[i].ops->begin_thread) domains[i].ops->begin_thread();
  }
  return thread;
}

// The fork may have come from inside a call, which will return in the child too and must not touch the parent's file.
static void orphan(Thread *thread) {
  for (Thread *level = thread; level; level = level->above) writer_orphan(&level->writer);
  if (has_exit_key) pthread_setspecific(exit_key, NULL);
}

static void forget_threads(void) {
  if (current_thread) orphan(current_thread);
  all_threads = current_thread = idle_threads = NULL;
}
RESET_AFTER_FORK(forget_threads);
