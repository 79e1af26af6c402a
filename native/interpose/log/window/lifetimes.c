#include "log/window/lifetimes.h"

#include "log/window/references.h"

static Resource *context_of(const Taken *taken, Space space) {
  Resource *named = named_by(taken, first_input(taken, SPACE_CONTEXT, SPACE_CONTEXT));
  Resource *context = named ? named : resource_at(SPACE_CONTEXT, taken->contents.context);
  // Of what is made in a context that lives on another, only streams end with it.
  while (context && context->owners[0] && space != SPACE_STREAM) context = context->owners[0];
  return context;
}

static Resource *begin_life(Taken *taken, Space space, uint64_t handle, uint64_t size, Resource *owner) {
  if (!handle) return NULL;
  Resource *resource = add_resource(space, handle, size, taken->kept);
  if (!resource) return NULL;
  resource->owners[0] = owner;
  if (taken->keeping->dies_with_context) resource->owners[1] = context_of(taken, space);
  if (owner && space == SPACE_NODE) resource_add_part(owner, resource);
  if (!taken->kept->subject) taken->kept->subject = resource;
  return resource;
}

// Memory is known to be an allocator's by a block that was cut from it, so it keeps its first.
static void claim_segments(Kept *block, uint64_t from, uint64_t to) {
  for (Resource *each; from < to && (each = resource_in(SPACE_MEMORY, from, to)); from = each->to) {
    if (!each->is_segment && each->made) kept_needs(each->made, block);
    each->is_segment = true;
  }
}

void take_creation(Taken *taken) {
  const Keeping *keeping = taken->keeping;
  Space space = keeping->spaces[keeping->subject];
  uint64_t handle = value_of(taken, keeping->subject);
  Resource *owner = space == SPACE_NODE ? first_object(taken) : NULL;
  if (space == SPACE_BLOCK) {
    owner = live_at(SPACE_MEMORY, handle);
    claim_segments(taken->kept, handle, handle + size_of(taken));
  }
  if (space != SPACE_NODE || owner) begin_life(taken, space, handle, size_of(taken), owner);
  begin_life(taken, SPACE_MEMORY, value_of(taken, keeping->memory), size_of(taken), NULL);
}

static void find(Taken *taken, Space space, uint64_t handle) {
  Resource *owner = first_object(taken);
  if (!live_at(space, handle) && (owner || space != SPACE_NODE))
    begin_life(taken, space, handle, size_of(taken), owner);
}

void take_lookup(Taken *taken) {
  const Keeping *keeping = taken->keeping;
  WireReader items = taken->contents.items;
  while (keeping->column_count == 1 && wire_has_more(&items))
    find(taken, keeping->spaces[param_count(taken)], wire_read_varint(&items));
  if (keeping->subject != NO_PARAM) find(taken, keeping->spaces[keeping->subject], value_of(taken, keeping->subject));
}

Resource *live_subject(const Taken *taken) {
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

void take_destruction(Taken *taken) {
  Space space = taken->keeping->spaces[taken->keeping->subject];
  uint64_t from = value_of(taken, taken->keeping->subject), to = from + (size_of(taken) ? size_of(taken) : 1);
  for (Resource *each; from < to && (each = resource_in(space, from, to)); from = each->to) {
    Kept *reference = drop_hold(each, taken->kept);
    if (reference) {
      kept_pair(reference, taken->kept);
    } else {
      end_resource(holder_for(taken, each), taken->kept);
    }
  }
}
