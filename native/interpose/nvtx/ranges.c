#include "nvtx/ranges.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "base/lock.h"
#include "stacks/levels.h"
#include "threads/pending_marks.h"
#include "threads/thread.h"

// NULL while there is no file.
static Thread *recording_thread(void) { return current_thread || file_is_ours() ? thread_current() : NULL; }

// The same, but with the lock held if it is NULL, so that the file does not appear while a list is changed.
static Thread *recording_thread_or_lock(void) {
  if (current_thread) return current_thread;
  recorder_lock();
  Thread *thread = recording_thread();
  if (thread) recorder_unlock();
  return thread;
}

void range_push(uint32_t domain, const char *name) {
  Thread *thread = recording_thread_or_lock();
  if (thread) return level_log_mark(thread, MARK_KIND_RANGE_PUSH, domain, name);
  pending_push(domain, name);
  recorder_unlock();
}

void range_pop(uint32_t domain) {
  Thread *thread = recording_thread_or_lock();
  if (thread) return level_log_mark(thread, MARK_KIND_RANGE_POP, domain, NULL);
  pending_pop(domain);
  recorder_unlock();
}

void range_start(uint64_t id, const char *name) {
  Thread *thread = recording_thread_or_lock();
  if (thread) return level_log_mark(thread, MARK_KIND_RANGE_START, id, name);
  pending_start(id, name);
  recorder_unlock();
}

void range_end(uint64_t id) {
  Thread *thread = recording_thread_or_lock();
  if (thread) return level_log_mark(thread, MARK_KIND_RANGE_END, id, NULL);
  pending_end(id);
  recorder_unlock();
}

void name_thread(uint32_t tid, const char *name) {
  // Programs pass pthread_self() here as often as a tid.
  if (tid == (uint32_t)pthread_self()) tid = (uint32_t)syscall(SYS_gettid);
  Thread *thread = recording_thread();
  if (thread && thread->writer.tid == tid) return level_log_mark(thread, MARK_KIND_THREAD_NAME, 0, name);
  recorder_lock();
  pending_name(tid, name);
  Thread *named = thread_with_tid(tid);
  if (named) named->stacks.name_is_pending = true;
  recorder_unlock();
}
