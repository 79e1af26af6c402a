#include "log/window/marks.h"

#include <limits.h>

#include "log/window/settings.h"

enum { MAX_PUSHED_RANGES = 1024 };

static void push_range(Taken *taken) {
  ThreadState *thread = taken->thread->thread;
  Resource *range = thread->range_count < MAX_PUSHED_RANGES ? resource_create(SPACE_HOLD, keep_taken(taken)) : NULL;
  if (!range) return (void)thread->excess_ranges++;
  range->from = taken->contents.id;
  range->next_part = thread->ranges;
  thread->ranges = range;
  thread->range_count++;
}

static void pop_range(Taken *taken) {
  ThreadState *thread = taken->thread->thread;
  if (thread->excess_ranges) return (void)thread->excess_ranges--;
  Resource **link = &thread->ranges;
  while (*link && (*link)->from != taken->contents.id) link = &(*link)->next_part;
  if (!*link) return;
  Kept *push = (*link)->made;
  if (push && push->is_held && keep_taken(taken)) kept_pair(push, taken->kept);
  *link = (*link)->next_part;
  thread->range_count--;
}

// Calls that the thread has jumped out of are no longer open. If one is kept, so is the mark that says so.
static void abandon_calls(Taken *taken) {
  ThreadState *thread = taken->thread->thread;
  uint32_t depth = thread->depth;
  if (thread->depth > taken->contents.id >> CHAR_BIT) thread->depth = (uint32_t)(taken->contents.id >> CHAR_BIT);
  for (Enclosing *call = thread->calls + thread->depth; call < thread->calls + depth; call++) {
    if (!call->kept || !keep_taken(taken)) continue;
    call->kept->chunk = NULL;
    call->kept->partner = taken->kept;
  }
}

void take_mark(Taken *taken) {
  Resource *range;
  switch (taken->contents.kind) {
    case MARK_KIND_THREAD_EXIT:
      if (keep_taken(taken)) end_resource(taken->thread, taken->kept);
      return;
    case MARK_KIND_THREAD_NAME:
      if (keep_taken(taken)) keep_setting(taken, taken->thread, 0, true);
      return;
    case MARK_KIND_SAMPLE:
      if (keep_taken(taken)) keep_setting(taken, taken->thread, MARK_KIND_SAMPLE, true);
      return;
    case MARK_KIND_CALLS_LEFT:
      return abandon_calls(taken);
    case MARK_KIND_RANGE_PUSH:
      return push_range(taken);
    case MARK_KIND_RANGE_POP:
      return pop_range(taken);
    case MARK_KIND_RANGE_START:
      if (keep_taken(taken)) taken->kept->subject = add_resource(SPACE_RANGE, taken->contents.id, 1, taken->kept);
      return;
    case MARK_KIND_RANGE_END:
      range = resource_at(SPACE_RANGE, taken->contents.id);
      if (range && keep_taken(taken)) end_resource(range, taken->kept);
      if (range) resource_unlist(range);
      return;
    default:
      return;
  }
}
