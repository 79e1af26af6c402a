#include "threads/pending_marks.h"

#include <pthread.h>
#include <string.h>

#include "base/fork.h"
#include "base/lock.h"
#include "base/memory.h"
#include "log/text.h"

enum { MAX_PENDING = 256 };

typedef struct {
  uint64_t id;
  char name[RANGE_NAME_SIZE];
} Pending;

// Oldest first.
typedef struct {
  size_t count;
  Pending entries[MAX_PENDING];
} PendingList;

// Under the recorder lock.
static PendingList started_ranges;  // by range id
static PendingList thread_names;    // by tid

static THREAD_LOCAL PendingList *pushed_ranges;  // by domain
static THREAD_LOCAL uint32_t pushes_without_room;
static pthread_key_t pushed_ranges_key;
static bool has_key;

static bool list_add(PendingList *list, uint64_t id, const char *name) {
  if (!list || list->count == MAX_PENDING) return false;
  Pending *entry = &list->entries[list->count];
  entry->id = id;
  strcpy(entry->name, name);
  list->count++;
  return true;
}

static Pending *list_find_last(PendingList *list, uint64_t id) {
  for (size_t i = list ? list->count : 0; i-- > 0;) {
    if (list->entries[i].id == id) return &list->entries[i];
  }
  return NULL;
}

static void list_remove_last(PendingList *list, uint64_t id) {
  Pending *entry = list_find_last(list, id);
  if (entry) memmove(entry, entry + 1, (size_t)(&list->entries[--list->count] - entry) * sizeof *entry);
}

static void list_log(PendingList *list, Writer *writer, MarkKind kind) {
  for (size_t i = 0; i < list->count; i++) {
    log_mark(writer, kind, text_intern_string(list->entries[i].name), list->entries[i].id, 0);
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

static PendingList *own_pushed_ranges(void) {
  if (pushed_ranges) return pushed_ranges;
  pushed_ranges = memory_map(sizeof *pushed_ranges);
  if (has_key) pthread_setspecific(pushed_ranges_key, pushed_ranges);
  return pushed_ranges;
}

void pending_push(uint32_t nvtx_domain, const char *name) {
  if (!list_add(own_pushed_ranges(), nvtx_domain, name)) pushes_without_room++;
}

void pending_pop(uint32_t nvtx_domain) {
  if (pushes_without_room) {
    pushes_without_room--;
  } else {
    list_remove_last(pushed_ranges, nvtx_domain);
  }
}

void pending_start(uint64_t id, const char *name) { list_add(&started_ranges, id, name); }

void pending_end(uint64_t id) { list_remove_last(&started_ranges, id); }

void pending_name(uint32_t tid, const char *name) {
  list_remove_last(&thread_names, tid);
  list_add(&thread_names, tid, name);
}

COLD void pending_log_name(Writer *writer) {
  PRESERVE_ERRNO;
  recorder_lock();
  Pending *named = list_find_last(&thread_names, writer->tid);
  if (named) log_mark(writer, MARK_KIND_THREAD_NAME, text_intern_string(named->name), 0, 0);
  list_remove_last(&thread_names, writer->tid);
  recorder_unlock();
}

void pending_log_all(Writer *writer) {
  pending_log_name(writer);
  recorder_lock();
  list_log(&started_ranges, writer, MARK_KIND_RANGE_START);
  recorder_unlock();
  if (pushed_ranges) list_log(pushed_ranges, writer, MARK_KIND_RANGE_PUSH);
  // These have lost their names, but their pops must still find something to close.
  for (; pushes_without_room; pushes_without_room--) log_mark(writer, MARK_KIND_RANGE_PUSH, 0, 0, 0);
  drop_pushed_ranges(NULL);
}

static void forget_thread_names(void) { thread_names.count = 0; }
RESET_AFTER_FORK(forget_thread_names);
