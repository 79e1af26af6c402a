#include "stacks/nvtx/ranges.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fork.h"
#include "base/lock.h"
#include "base/memory.h"
#include "log/log.h"
#include "log/text.h"
#include "stacks/site.h"

enum { MAX_WAITING = 256 };

typedef struct {
  uint64_t id;
  char name[RANGE_NAME_SIZE];
} Waiting;

// Oldest first.
typedef struct {
  size_t count;
  Waiting entries[MAX_WAITING];
} WaitingList;

// Under the recorder lock.
static WaitingList started_ranges;  // by range id
static WaitingList thread_names;    // by tid

static THREAD_LOCAL WaitingList *pushed_ranges;  // by domain
static THREAD_LOCAL uint32_t pushes_without_room;
static pthread_key_t pushed_ranges_key;
static bool has_key;

static bool list_add(WaitingList *list, uint64_t id, const char *name) {
  if (!list || list->count == MAX_WAITING) return false;
  Waiting *entry = &list->entries[list->count];
  entry->id = id;
  strcpy(entry->name, name);
  list->count++;
  return true;
}

static Waiting *list_find_last(WaitingList *list, uint64_t id) {
  for (size_t i = list ? list->count : 0; i-- > 0;) {
    if (list->entries[i].id == id) return &list->entries[i];
  }
  return NULL;
}

static void list_remove_last(WaitingList *list, uint64_t id) {
  Waiting *entry = list_find_last(list, id);
  if (entry) memmove(entry, entry + 1, (size_t)(&list->entries[--list->count] - entry) * sizeof *entry);
}

static void list_log(WaitingList *list, Thread *thread, MarkKind kind) {
  for (size_t i = 0; i < list->count; i++) {
    log_mark(thread, kind, text_intern_string(list->entries[i].name), list->entries[i].id, 0);
  }
  list->count = 0;
}

static void drop_pushed_ranges(void *unused) {
  (void)unused;
  if (pushed_ranges) memory_unmap(pushed_ranges, sizeof *pushed_ranges);
  pushed_ranges = NULL;
}

// Done at load, because setting one of the first 32 keys needs no malloc.
__attribute__((constructor)) static void create_key(void) {
  has_key = pthread_key_create(&pushed_ranges_key, drop_pushed_ranges) == 0;
}

static WaitingList *own_pushed_ranges(void) {
  if (pushed_ranges) return pushed_ranges;
  pushed_ranges = memory_map(sizeof *pushed_ranges);
  if (has_key) pthread_setspecific(pushed_ranges_key, pushed_ranges);
  return pushed_ranges;
}

// NULL while there is no file.
static Thread *recording_thread(void) { return current_thread || file_is_ours() ? thread_current() : NULL; }

// The same, but with the lock held if it is NULL, so that the file does not appear while a shared list is changed.
static Thread *recording_thread_or_lock(void) {
  if (current_thread) return current_thread;
  recorder_lock();
  Thread *thread = recording_thread();
  if (thread) recorder_unlock();
  return thread;
}

static void log_opening(Thread *thread, MarkKind kind, uint64_t id, const char *name) {
  uint32_t site = site_current();
  log_mark(thread, kind, text_intern_string(name), id, site);
}

void range_push(uint32_t domain, const char *name) {
  Thread *thread = recording_thread();
  if (thread) return log_opening(thread, MARK_RANGE_PUSH, domain, name);
  if (!list_add(own_pushed_ranges(), domain, name)) pushes_without_room++;
}

void range_pop(uint32_t domain) {
  Thread *thread = recording_thread();
  if (thread) return log_mark(thread, MARK_RANGE_POP, 0, domain, 0);
  if (pushes_without_room) {
    pushes_without_room--;
  } else {
    list_remove_last(pushed_ranges, domain);
  }
}

void range_start(uint64_t id, const char *name) {
  Thread *thread = recording_thread_or_lock();
  if (thread) return log_opening(thread, MARK_RANGE_START, id, name);
  list_add(&started_ranges, id, name);
  recorder_unlock();
}

void range_end(uint64_t id) {
  Thread *thread = recording_thread_or_lock();
  if (thread) return log_mark(thread, MARK_RANGE_END, 0, id, 0);
  list_remove_last(&started_ranges, id);
  recorder_unlock();
}

void name_thread(uint32_t tid, const char *name) {
  // Programs pass pthread_self() here as often as a tid.
  if (tid == (uint32_t)pthread_self()) tid = (uint32_t)syscall(SYS_gettid);
  Thread *thread = recording_thread();
  if (thread && thread->tid == tid) return log_mark(thread, MARK_THREAD_NAME, text_intern_string(name), 0, 0);
  recorder_lock();
  list_remove_last(&thread_names, tid);
  list_add(&thread_names, tid, name);
  Thread *named = thread_with_tid(tid);
  if (named) named->stacks.name_is_waiting = true;
  recorder_unlock();
}

COLD void log_waiting_name(Thread *thread) {
  PRESERVE_ERRNO;
  recorder_lock();
  thread->stacks.name_is_waiting = false;
  Waiting *named = list_find_last(&thread_names, thread->tid);
  if (named) log_mark(thread, MARK_THREAD_NAME, text_intern_string(named->name), 0, 0);
  list_remove_last(&thread_names, thread->tid);
  recorder_unlock();
}

void ranges_catch_up(Thread *thread) {
  log_waiting_name(thread);
  recorder_lock();
  list_log(&started_ranges, thread, MARK_RANGE_START);
  recorder_unlock();
  if (pushed_ranges) list_log(pushed_ranges, thread, MARK_RANGE_PUSH);
  // These have lost their names, but their pops must still find something to close.
  for (; pushes_without_room; pushes_without_room--) log_mark(thread, MARK_RANGE_PUSH, 0, 0, 0);
  drop_pushed_ranges(NULL);
}

static void forget_thread_names(void) { thread_names.count = 0; }
RESET_AFTER_FORK(forget_thread_names);
