#include "log/window/keeper.h"

#include <limits.h>

#include "base/fork.h"
#include "base/hash.h"
#include "log/window/heap.h"

// Streams below this are not objects: they stand for a context's or a thread's own.
enum { FIRST_STREAM = 3, MAX_PUSHED_RANGES = 1024 };

static struct {
  Progress progress;
  uint64_t launches_at_wait;
  uint64_t hold_until;
  bool is_capturing;
  bool has_fault;
} keeper;

static void forget_progress(void) { memset(&keeper, 0, sizeof keeper); }
RESET_AFTER_FORK(forget_progress);

// The record in hand.
typedef struct {
  Resource *thread;
  const Record *record;
  WireReader following;
  const Keeping *keeping;
  Kept *kept;
  Contents contents;
} Taken;

Progress keeper_progress(void) { return keeper.progress; }

void keeper_hold_until(uint64_t hold_until) { keeper.hold_until = hold_until; }

static Resource *live_at(Space space, uint64_t handle) {
  Resource *resource = resource_at(space, handle);
  return resource && !resource_is_dead(resource) ? resource : NULL;
}

static Resource *add(Space space, uint64_t handle, uint64_t size, Kept *made) {
  Resource *resource = resource_create(space, made);
  if (resource) resource_list(resource, handle, size);
  return resource;
}

static Resource *obtain(Space space, uint64_t handle) {
  Resource *resource = live_at(space, handle);
  return resource ? resource : add(space, handle, 1, NULL);
}

Resource *keeper_thread(uint32_t id) {
  Resource *thread = obtain(SPACE_THREAD, id);
  if (thread && !thread->thread) thread->thread = heap_allocate(sizeof *thread->thread);
  return thread && thread->thread ? thread : NULL;
}

static Kept *copy(Resource *thread, const Record *record, WireReader addendum) {
  Kept *kept = kept_create(record->bytes, addendum, record->start);
  if (!kept) return NULL;
  kept->thread = thread;
  kept->launches = keeper.progress.launches;
  kept->waits = keeper.progress.waits;
  kept->is_held = record->start < keeper.hold_until;
  return kept;
}

static WireReader no_bytes(const Record *record) { return (WireReader){record->bytes.at, record->bytes.at}; }

// The innermost of the calls around the record in hand, outermost first so that they stay in order.
static Kept *keep_parents(Resource *thread) {
  Kept *parent = NULL;
  for (Enclosing *call = thread->thread->calls; call < thread->thread->calls + thread->thread->depth; call++) {
    if (!call->kept && (call->kept = copy(thread, &call->record, no_bytes(&call->record)))) call->kept->parent = parent;
    parent = call->kept;
  }
  return parent;
}

static inline void leave_calls(ThreadBooks *thread, uint64_t time) {
  while (thread->depth && thread->calls[thread->depth - 1].record.end <= time) thread->depth--;
}

static inline void enter_call(ThreadBooks *thread, const Record *record, Kept *kept) {
  if (thread->depth < MAX_NESTING) thread->calls[thread->depth++] = (Enclosing){*record, kept};
}

// ---- Values
// ----------------------------------------------------------------------------------------------------------

static uint64_t value_of(const Taken *taken, uint8_t param) {
  return param == NO_PARAM ? 0 : taken->contents.values[param];
}

static size_t param_count(const Taken *taken) { return taken->record->entry->signature->param_count; }

static bool is_input(const Taken *taken, size_t param) {
  return taken->record->entry->signature->captures[param].source != FROM_OUTPUT;
}

static uint64_t size_of(const Taken *taken) {
  const Keeping *keeping = taken->keeping;
  return value_of(taken, keeping->size) * (keeping->rows == NO_PARAM ? 1 : value_of(taken, keeping->rows));
}

// The first input in one of the spaces from `first` to `last`, other than the subject.
static uint8_t first_input(const Taken *taken, Space first, Space last) {
  for (uint8_t i = 0; i < param_count(taken); i++) {
    uint8_t space = taken->keeping->spaces[i];
    if (space >= first && space <= last && is_input(taken, i) && i != taken->keeping->subject) return i;
  }
  return NO_PARAM;
}

static Resource *named_by(const Taken *taken, uint8_t param) {
  return param == NO_PARAM ? NULL : resource_at(taken->keeping->spaces[param], value_of(taken, param));
}

static Resource *first_object(const Taken *taken) { return named_by(taken, first_input(taken, SPACE_NODE, UINT8_MAX)); }

static Resource *device_of(const Taken *taken) {
  uint8_t param = first_input(taken, SPACE_DEVICE, SPACE_DEVICE);
  return param == NO_PARAM ? NULL : obtain(SPACE_DEVICE, (uint32_t)value_of(taken, param));
}

// ---- What a call rests on
// --------------------------------------------------------------------------------------------

static void need_value(Taken *taken, uint8_t space, uint64_t value, bool copies) {
  Resource *resource = space >= SPACE_NODE && value ? resource_at(space, value) : NULL;
  kept_needs_resource(taken->kept, resource);
  if (!resource || !copies) return;
  for (Resource *part = resource->parts; part; part = part->next_part) {
    if (!part->ended) kept_needs(taken->kept, part->made);
  }
}

static void need_inputs(Taken *taken) {
  const Keeping *keeping = taken->keeping;
  size_t count = param_count(taken);
  uint8_t own = keeping->life == LIFE_BEGINS ? keeping->subject : NO_PARAM;
  // A call that changes one object with the contents of another names the changed one first.
  uint8_t changed = keeping->keeps == KEEPS_SETTING || (own != NO_PARAM && keeping->spaces[own] == SPACE_NODE)
                        ? first_input(taken, SPACE_NODE, UINT8_MAX)
                        : NO_PARAM;
  for (size_t i = 0; i < count; i++) {
    if (i != own && is_input(taken, i))
      need_value(taken, keeping->spaces[i], taken->contents.values[i], keeping->copies && i != changed);
  }
  WireReader items = taken->contents.items;
  for (size_t i = 0; keeping->column_count && wire_has_more(&items); i++)
    need_value(taken, keeping->spaces[count + i % keeping->column_count], wire_read_varint(&items), false);
}

static void need_context(Taken *taken) {
  Keeps keeps = taken->keeping->keeps;
  Resource *top = taken->thread->thread->contexts;
  if (top) kept_needs(taken->kept, top->made);
  if (top && keeps != KEEPS_SWITCH) kept_needs(taken->kept, top->ended);
  if (taken->contents.context) kept_needs_resource(taken->kept, resource_at(SPACE_CONTEXT, taken->contents.context));
}

// Copies the record in hand, if that has not been done.
static Kept *keep(Taken *taken) {
  if (taken->kept) return taken->kept;
  const Record *record = taken->record;
  Kept *parent = record->entry ? keep_parents(taken->thread) : NULL;
  bool is_amended = taken->contents.kernel || (record->entry && (taken->keeping->column_count || record->result));
  WireReader addendum = is_amended ? record_addendum(taken->following, taken->contents.depth) : no_bytes(record);
  Kept *kept = taken->kept = copy(taken->thread, record, addendum);
  if (!kept) return NULL;
  if (wire_has_more(&addendum)) record_read(kept_bytes(kept), &taken->contents);
  kept->parent = parent;
  kept->site = taken->contents.site;
  kept->by_runtime = taken->contents.flags & CALL_FLAG_BY_RUNTIME;
  if (!record->entry) return kept;
  need_context(taken);
  need_inputs(taken);
  return kept;
}

// ---- Settings
// --------------------------------------------------------------------------------------------------------

// Keeps the record with `whole`, until another has the same key.
static void set(Taken *taken, Resource *whole, uint64_t key, bool replaces) {
  if (!whole) return;
  key = hash_pair((uintptr_t)whole, key) >> 1;
  Resource *setting = resource_at(SPACE_SETTING, key);
  if (setting && !replaces) return;
  if (!setting && (setting = add(SPACE_SETTING, key, 1, NULL))) {
    setting->owners[0] = whole;
    resource_add_part(whole, setting);
  }
  if (setting) setting->made = taken->kept;
}

static uint64_t function_key(const Taken *taken) { return hash_pair((uintptr_t)taken->record->entry, 0); }

static uint64_t setting_key(const Taken *taken, bool with_objects) {
  uint64_t key = function_key(taken);
  for (size_t i = 0; i < param_count(taken); i++) {
    uint8_t space = taken->keeping->spaces[i];
    bool is_object = space == SPACE_NODE || space == SPACE_CONTEXT;
    if (is_input(taken, i) && (space == SPACE_CHOICE || space == SPACE_DEVICE || (with_objects && is_object)))
      key = hash_pair(key, taken->contents.values[i]);
  }
  return key;
}

static void set_in_range(Taken *taken, uint64_t from, uint64_t to) {
  WireReader items = taken->contents.items;
  uint64_t key = hash_bytes(function_key(taken), items.at, (size_t)(items.end - items.at));
  for (Resource *each; from < to && (each = resource_in(SPACE_MEMORY, from, to)); from = each->to)
    set(taken, each, key, true);
}

// A call that names nothing sets something of its thread's. One that names a context, of the current context's.
static void take_setting(Taken *taken) {
  uint8_t param = first_input(taken, SPACE_NODE, UINT8_MAX);
  if (param == NO_PARAM) return set(taken, taken->thread, function_key(taken), true);
  uint8_t space = taken->keeping->spaces[param];
  uint64_t handle = value_of(taken, param);
  if (space == SPACE_MEMORY && size_of(taken)) return set_in_range(taken, handle, handle + size_of(taken));
  Resource *whole = live_at(space, space == SPACE_CONTEXT ? taken->contents.context : handle);
  if (whole && space == SPACE_NODE) whole = whole->owners[0];
  set(taken, whole ? whole : obtain(SPACE_PROCESS, 0), setting_key(taken, whole), true);
}

// ---- References
// ------------------------------------------------------------------------------------------------------

static void add_hold(Resource *whole, Kept *made) {
  Resource *hold = whole ? resource_create(SPACE_HOLD, made) : NULL;
  if (hold) resource_add_part(whole, hold);
}

// Takes out the latest reference that was taken the way `release` gives it back, or else the latest. The oldest goes
// last, so that the kept ones alone never reach zero too soon.
static Kept *drop_hold(Resource *whole, const Kept *release) {
  Resource **latest = NULL, **alike = NULL, **chosen = NULL;
  for (Resource **link = &whole->parts; *link && !chosen; link = &(*link)->next_part) {
    if ((*link)->space != SPACE_HOLD) continue;
    chosen = alike;
    if (!latest) latest = link;
    if (!alike && (*link)->made->by_runtime == release->by_runtime) alike = link;
  }
  if (!chosen) chosen = latest;
  if (!chosen) return NULL;
  Kept *made = (*chosen)->made;
  *chosen = (*chosen)->next_part;
  return made;
}

static bool has_hold(const Resource *whole) {
  const Resource *part = whole->parts;
  while (part && part->space != SPACE_HOLD) part = part->next_part;
  return part;
}

static void end(Resource *resource, Kept *ended) {
  if (!resource || resource_is_dead(resource)) return;
  resource->ended = ended;
  if (!ended->subject) ended->subject = resource;
}

static void retain(Taken *taken) {
  Resource *device = device_of(taken);
  if (!device) return;
  add_hold(device, taken->kept);
  Resource **primary = &device->displaced[0];
  if (taken->keeping->life == LIFE_BEGINS) {
    // It has made a context of its own, which lives on the primary one.
    Resource *made = taken->kept->subject;
    if (made) made->owners[0] = *primary && !resource_is_dead(*primary) ? *primary : NULL;
    if (made) made->owners[1] = device;
  } else if (!*primary || resource_is_dead(*primary)) {
    *primary = taken->kept->subject = add(SPACE_CONTEXT, value_of(taken, taken->keeping->subject), 1, taken->kept);
  }
}

static void release(Taken *taken, Resource *device) {
  if (!device) return;
  Kept *made = drop_hold(device, taken->kept);
  if (!made) return;
  kept_pair(made, taken->kept);
  if (made->by_runtime != taken->kept->by_runtime) set(taken, device, made->by_runtime, true);
  if (!has_hold(device)) end(device->displaced[0], taken->kept);
}

// The runtime gives up its references with a reset.
static void reset(Taken *taken) {
  Resource *device = device_of(taken);
  if (!device) return;
  end(device->displaced[0], taken->kept);
  for (Resource **link = &device->parts; *link && taken->kept->by_runtime;) {
    if ((*link)->space == SPACE_HOLD && (*link)->made->by_runtime) {
      (*link)->made->partner = taken->kept;
      *link = (*link)->next_part;
    } else {
      link = &(*link)->next_part;
    }
  }
}

// ---- Context stacks
// -------------------------------------------------------------------------------------------------- An entry's `made`
// put it on the stack, and its `ended` is the latest call that replaced its handle.

static void push_context(Taken *taken, uint64_t handle) {
  ThreadBooks *thread = taken->thread->thread;
  Resource *entry = resource_create(SPACE_HOLD, taken->kept);
  if (!entry) return;
  entry->from = handle;
  entry->next_part = thread->contexts;
  thread->contexts = entry;
  thread->last_switch = taken->kept;
}

static void pop_context(Taken *taken) {
  ThreadBooks *thread = taken->thread->thread;
  thread->last_switch = taken->kept;
  if (!thread->contexts) return;
  kept_pair(thread->contexts->made, taken->kept);
  thread->contexts = thread->contexts->next_part;
}

static void switch_context(Taken *taken, uint64_t handle) {
  ThreadBooks *thread = taken->thread->thread;
  if (!handle) return pop_context(taken);
  if (!thread->contexts) return push_context(taken, handle);
  thread->contexts->from = handle;
  thread->last_switch = thread->contexts->ended = taken->kept;
}

static uint64_t context_named(const Taken *taken) {
  uint8_t subject = taken->keeping->subject;
  return value_of(taken, subject != NO_PARAM ? subject : first_input(taken, SPACE_CONTEXT, SPACE_CONTEXT));
}

static bool switches_nothing(const Taken *taken) {
  const Resource *top = taken->thread->thread->contexts;
  return taken->keeping->keeps == KEEPS_SWITCH && context_named(taken) == (top ? top->from : 0);
}

// ---- Lifetimes
// -------------------------------------------------------------------------------------------------------

static Resource *context_of(const Taken *taken, Space space) {
  Resource *named = named_by(taken, first_input(taken, SPACE_CONTEXT, SPACE_CONTEXT));
  Resource *context = named ? named : resource_at(SPACE_CONTEXT, taken->contents.context);
  // Of what is made in a context that lives on another, only streams end with it.
  while (context && context->owners[0] && space != SPACE_STREAM) context = context->owners[0];
  return context;
}

static Resource *begin_life(Taken *taken, Space space, uint64_t handle, uint64_t size, Resource *owner) {
  if (!handle) return NULL;
  Resource *resource = add(space, handle, size, taken->kept);
  if (!resource) return NULL;
  resource->owners[0] = owner;
  if (taken->keeping->dies_with_context) resource->owners[1] = context_of(taken, space);
  if (owner && space == SPACE_NODE) resource_add_part(owner, resource);
  if (!taken->kept->subject) taken->kept->subject = resource;
  return resource;
}

static void create(Taken *taken) {
  const Keeping *keeping = taken->keeping;
  Space space = keeping->spaces[keeping->subject];
  Resource *owner = space == SPACE_NODE ? first_object(taken) : NULL;
  if (space != SPACE_NODE || owner) begin_life(taken, space, value_of(taken, keeping->subject), size_of(taken), owner);
  begin_life(taken, SPACE_MEMORY, value_of(taken, keeping->memory), size_of(taken), NULL);
}

static void find(Taken *taken, Space space, uint64_t handle) {
  Resource *owner = first_object(taken);
  if (!live_at(space, handle) && (owner || space != SPACE_NODE))
    begin_life(taken, space, handle, size_of(taken), owner);
}

static void look_up(Taken *taken) {
  const Keeping *keeping = taken->keeping;
  WireReader items = taken->contents.items;
  while (keeping->column_count == 1 && wire_has_more(&items))
    find(taken, keeping->spaces[param_count(taken)], wire_read_varint(&items));
  if (keeping->subject != NO_PARAM) find(taken, keeping->spaces[keeping->subject], value_of(taken, keeping->subject));
}

static Resource *live_subject(const Taken *taken) {
  return live_at(taken->keeping->spaces[taken->keeping->subject], value_of(taken, taken->keeping->subject));
}

// Another thread's call, entered earlier, may have been given the handle only once this one had ended its holder.
static Resource *holder_for(const Taken *taken, Resource *resource) {
  Resource *earlier = resource->displaced[0];
  Record made;
  if (!earlier || !earlier->is_superseded || !resource->made || !record_peek(kept_bytes(resource->made), &made))
    return resource;
  if (resource->made->thread == taken->thread || made.end < taken->record->start) return resource;
  earlier->is_superseded = false;
  return earlier;
}

static void destroy(Taken *taken) {
  Space space = taken->keeping->spaces[taken->keeping->subject];
  uint64_t from = value_of(taken, taken->keeping->subject), to = from + (size_of(taken) ? size_of(taken) : 1);
  for (Resource *each; from < to && (each = resource_in(space, from, to)); from = each->to) {
    Kept *reference = drop_hold(each, taken->kept);
    if (reference) {
      kept_pair(reference, taken->kept);
    } else {
      end(holder_for(taken, each), taken->kept);
    }
  }
}

// ---- Captures
// --------------------------------------------------------------------------------------------------------

static uint64_t stream_key(const Taken *taken) {
  uint64_t stream = value_of(taken, taken->keeping->stream);
  if (stream >= FIRST_STREAM) return stream;
  bool is_threads = stream == FIRST_STREAM - 1 || (stream == 0 && taken->record->entry->per_thread_stream);
  return is_threads ? (uintptr_t)taken->thread : 0;
}

static Resource *capture_of(Space space, uint64_t handle) {
  Resource *member = live_at(space, handle);
  return member ? member->owners[0] : NULL;
}

static void join_capture(Resource *capture, Space space, uint64_t handle) {
  Resource *member = handle ? add(space, handle, 1, NULL) : NULL;
  if (member) member->owners[0] = capture;
}

// The capture that the call goes into, if any.
static Resource *follow_capture(Taken *taken) {
  if (!keeper.is_capturing || taken->keeping->stream == NO_PARAM) return NULL;
  Resource *capture = capture_of(SPACE_CAPTURED_STREAM, stream_key(taken));
  uint64_t event = value_of(taken, first_input(taken, SPACE_EVENT, SPACE_EVENT));
  if (!event || taken->record->result != RESULT_SUCCESS) return capture;
  if (taken->keeping->keeps != KEEPS_JOIN_CAPTURE) {
    Resource *recorded = resource_at(SPACE_CAPTURED_EVENT, event);
    if (recorded) resource_unlist(recorded);
    if (capture) join_capture(capture, SPACE_CAPTURED_EVENT, event);
  } else if (!capture && (capture = capture_of(SPACE_CAPTURED_EVENT, event))) {
    join_capture(capture, SPACE_CAPTURED_STREAM, stream_key(taken));
  }
  return capture;
}

static void begin_capture(Taken *taken) {
  Resource *capture = taken->kept->subject = add(SPACE_CAPTURE, stream_key(taken), 1, taken->kept);
  if (!capture) return;
  capture->owners[0] = named_by(taken, taken->keeping->stream);
  join_capture(capture, SPACE_CAPTURED_STREAM, stream_key(taken));
  keeper.is_capturing = true;
  if (first_input(taken, SPACE_OTHER, UINT8_MAX) != NO_PARAM)
    set(taken, named_by(taken, first_input(taken, SPACE_OTHER, UINT8_MAX)), function_key(taken), true);
}

// Any failure may have broken any capture. Returns whether there is one.
static bool visit_captures(Taken *failed) {
  bool found = false;
  for (Resource *each = resource_in(SPACE_CAPTURE, 0, UINT64_MAX), *next; each; each = next) {
    next = resource_in(SPACE_CAPTURE, each->to, UINT64_MAX);
    if (resource_is_dead(each)) {
      resource_unlist(each);
      continue;
    }
    found = true;
    if (failed && keep(failed)) set(failed, each, function_key(failed) + (uint32_t)failed->record->result, false);
  }
  return found;
}

// Even a refused call ends the capture, if it is given the stream on which that began.
static void end_capture(Taken *taken) {
  Resource *capture = live_at(SPACE_CAPTURE, stream_key(taken));
  if (!capture || !keep(taken)) return;
  capture->ended = taken->kept;
  kept_needs_resource(taken->kept, capture);
  keeper.is_capturing = visit_captures(NULL);
}

// ---- Calls and marks
// -------------------------------------------------------------------------------------------------

static void take_failure(Taken *taken) {
  if (!keeper.has_fault && domain_is_fault(taken->record->entry->domain, taken->record->result) && keep(taken)) {
    keeper.has_fault = true;
    set(taken, obtain(SPACE_PROCESS, 0), 0, false);
  }
  if (keeper.is_capturing) keeper.is_capturing = visit_captures(taken);
}

static void take_success(Taken *taken, Resource *capture) {
  const Keeping *keeping = taken->keeping;
  Resource *subject = keeping->subject == NO_PARAM ? NULL : live_subject(taken);
  if (capture && keeping->keeps != KEEPS_END_CAPTURE) add_hold(capture, taken->kept);
  if (keeping->keeps == KEEPS_REFERENCE && subject) return add_hold(subject, taken->kept);
  if (keeping->life == LIFE_BEGINS) create(taken);
  if (keeping->life == LIFE_ENDS && !capture) destroy(taken);
  switch (keeping->keeps) {
    case KEEPS_FIRST:
      return set(taken, obtain(SPACE_PROCESS, 0), function_key(taken), false);
    case KEEPS_LOOKUP:
      return look_up(taken);
    case KEEPS_SETTING:
      return take_setting(taken);
    case KEEPS_RETAIN:
      return retain(taken);
    case KEEPS_RELEASE:
      return release(taken, subject ? subject->owners[1] : device_of(taken));
    case KEEPS_RESET:
      return reset(taken);
    case KEEPS_PUSH:
      return push_context(taken, context_named(taken));
    case KEEPS_POP:
      if (keeping->life != LIFE_ENDS || context_named(taken) == taken->contents.context) pop_context(taken);
      return;
    case KEEPS_SWITCH:
      return switch_context(taken, context_named(taken));
    case KEEPS_BEGIN_CAPTURE:
      return begin_capture(taken);
  }
}

static inline bool changes_books(const Keeping *keeping) {
  return keeping->life != LIFE_NONE || (keeping->keeps != KEEPS_NOTHING && keeping->keeps != KEEPS_JOIN_CAPTURE);
}

static void take_call(Taken *taken) {
  Resource *capture = follow_capture(taken);
  if (taken->keeping->keeps == KEEPS_END_CAPTURE) end_capture(taken);
  if (taken->record->result != RESULT_SUCCESS) return take_failure(taken);
  if ((capture || changes_books(taken->keeping)) && !switches_nothing(taken) && keep(taken))
    take_success(taken, capture);
}

static void push_range(Taken *taken) {
  ThreadBooks *thread = taken->thread->thread;
  Resource *range = thread->range_count < MAX_PUSHED_RANGES ? resource_create(SPACE_HOLD, keep(taken)) : NULL;
  if (!range) return (void)thread->excess_ranges++;
  range->from = taken->contents.id;
  range->next_part = thread->ranges;
  thread->ranges = range;
  thread->range_count++;
}

static void pop_range(Taken *taken) {
  ThreadBooks *thread = taken->thread->thread;
  if (thread->excess_ranges) return (void)thread->excess_ranges--;
  Resource **link = &thread->ranges;
  while (*link && (*link)->from != taken->contents.id) link = &(*link)->next_part;
  if (!*link) return;
  Kept *push = (*link)->made;
  if (push && push->is_held && keep(taken)) kept_pair(push, taken->kept);
  *link = (*link)->next_part;
  thread->range_count--;
}

// Calls that the thread has jumped out of are no longer open. If one is kept, so is the mark that says so.
static void abandon_calls(Taken *taken) {
  ThreadBooks *thread = taken->thread->thread;
  uint32_t depth = thread->depth;
  if (thread->depth > taken->contents.id >> CHAR_BIT) thread->depth = (uint32_t)(taken->contents.id >> CHAR_BIT);
  for (Enclosing *call = thread->calls + thread->depth; call < thread->calls + depth; call++) {
    if (!call->kept || !keep(taken)) continue;
    call->kept->chunk = NULL;
    call->kept->partner = taken->kept;
  }
}

static void take_mark(Taken *taken) {
  Resource *range;
  switch (taken->contents.kind) {
    case MARK_KIND_THREAD_EXIT:
      if (keep(taken)) end(taken->thread, taken->kept);
      return;
    case MARK_KIND_THREAD_NAME:
      if (keep(taken)) set(taken, taken->thread, 0, true);
      return;
    case MARK_KIND_CALLS_LEFT:
      return abandon_calls(taken);
    case MARK_KIND_RANGE_PUSH:
      return push_range(taken);
    case MARK_KIND_RANGE_POP:
      return pop_range(taken);
    case MARK_KIND_RANGE_START:
      if (keep(taken)) taken->kept->subject = add(SPACE_RANGE, taken->contents.id, 1, taken->kept);
      return;
    case MARK_KIND_RANGE_END:
      range = resource_at(SPACE_RANGE, taken->contents.id);
      if (range && keep(taken)) end(range, taken->kept);
      if (range) resource_unlist(range);
      return;
    default:
      return;
  }
}

static Taken *take_up(Resource *thread, const Record *record, WireReader following, Kept *kept) {
  // Too much for a small stack.
  static Taken taken;
  taken.thread = thread;
  taken.record = record;
  taken.following = following;
  taken.keeping = record->entry ? record->entry->keeping : NULL;
  taken.kept = kept;
  record_read(record->bytes, &taken.contents);
  if (kept) need_context(&taken);
  if (kept) need_inputs(&taken);
  return &taken;
}

static Kept *take(Resource *thread, const Record *record, WireReader following, Kept *kept) {
  Taken *taken = take_up(thread, record, following, kept);
  if (record->start < keeper.hold_until) keep(taken);
  if (record->entry) {
    take_call(taken);
  } else {
    take_mark(taken);
  }
  return taken->kept;
}

// Counts the call, and says whether there may be more to do.
static inline bool count(const Record *record) {
  const Keeping *keeping = record->entry->keeping;
  keeper.progress.calls++;
  if (record->result != RESULT_SUCCESS) return !keeper.has_fault || keeper.is_capturing;
  keeper.progress.launches += keeping->launches;
  if (keeping->waits && keeper.launches_at_wait != keeper.progress.launches) {
    keeper.launches_at_wait = keeper.progress.launches;
    keeper.progress.waits++;
  }
  return changes_books(keeping) || keeper.is_capturing;
}

void keeper_take(Resource *thread, const Record *record, WireReader following) {
  leave_calls(thread->thread, record->start);
  bool matters = !record->entry || count(record) || record->start < keeper.hold_until;
  Kept *kept = matters ? take(thread, record, following, NULL) : NULL;
  if (record->entry) enter_call(thread->thread, record, kept);
}

void keeper_take_open(Resource *thread, const Record *record, struct Chunk *chunk, uint32_t offset) {
  leave_calls(thread->thread, record->start);
  Kept *parent = keep_parents(thread);
  Kept *kept = copy(thread, record, no_bytes(record));
  if (!kept) return;
  kept->parent = parent;
  kept->chunk = chunk;
  kept->offset = offset;
  Record open = *record;
  open.end = NOT_RETURNED;
  enter_call(thread->thread, &open, kept);
}

void keeper_return(Kept *kept, const Record *record) {
  ThreadBooks *thread = kept->thread->thread;
  memcpy(kept->bytes, record->bytes.at, kept->size);
  kept->chunk = NULL;
  for (uint32_t i = 0; i < thread->depth; i++) {
    if (thread->calls[i].kept == kept) thread->calls[i].record.end = record->end;
  }
  if (record->end != NOT_RETURNED && count(record)) take(kept->thread, record, no_bytes(record), kept);
}

// Where an idle thread last was is part of explaining a hang.
void keeper_finish(void) {
  for (Resource *each = resource_in(SPACE_THREAD, 0, UINT64_MAX); each;
       each = resource_in(SPACE_THREAD, each->to, UINT64_MAX)) {
    ThreadBooks *thread = each->thread;
    if (!thread || !thread->depth || each->ended) continue;
    const Enclosing *last = &thread->calls[thread->depth - 1];
    bool is_new = !last->kept;
    thread->last_call = keep_parents(each);
    if (is_new && last->kept) take_up(each, &last->record, no_bytes(&last->record), last->kept);
  }
}
