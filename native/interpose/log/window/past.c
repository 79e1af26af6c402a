#include "log/window/past.h"

#include "base/fork.h"
#include "base/hash.h"
#include "log/window/heap.h"

enum {
  // A clone of a clone of a graph rests on them all, so there must be an end.
  LIVE_REACH = 10,
  // Enough to say what made and ended a dead resource, but not what a dead graph held.
  GRAVE_REACH = 2,
  GRAVE_GROUPS = 1024,
};

static struct {
  Kept *first, *last;
  Resource *newest;
  Resource *listed[UINT8_MAX + 1];  // by space, a treap in order of `from`
} past;

static void forget_past(void) {
  if (past.first || past.newest) memset(&past, 0, sizeof past);
}
RESET_AFTER_FORK(forget_past);

Kept *kept_first(void) { return past.first; }

Kept *kept_create(WireReader record, WireReader addendum, uint64_t start) {
  size_t size = (size_t)(record.end - record.at), more = (size_t)(addendum.end - addendum.at);
  Kept *kept = heap_allocate(sizeof *kept + size + more);
  if (!kept) return NULL;
  wire_raw(wire_raw(kept->bytes, record.at, size), addendum.at, more);
  kept->size = (uint32_t)(size + more);
  kept->start = start;
  kept->earlier = past.last;
  while (kept->earlier && kept->earlier->start > start) kept->earlier = kept->earlier->earlier;
  Kept **link = kept->earlier ? &kept->earlier->later : &past.first;
  kept->later = *link;
  return *link = *(kept->later ? &kept->later->earlier : &past.last) = kept;
}

static void drop_needs(Kept *kept) {
  heap_free(kept->needs, kept->need_room * sizeof *kept->needs);
  kept->needs = NULL;
  kept->need_count = kept->need_room = 0;
}

static void add_need(Kept *kept, uintptr_t need) {
  uint32_t count = kept->need_count;
  if (count && kept->needs[count - 1] == need) return;
  if (count == kept->need_room) {
    uint32_t room = count ? 2 * count : 4;
    uintptr_t *needs = heap_allocate(room * sizeof *needs);
    if (!needs) return;
    if (count) memcpy(needs, kept->needs, count * sizeof *needs);
    drop_needs(kept);
    kept->needs = needs;
    kept->need_room = room;
  }
  kept->needs[count] = need;
  kept->need_count = count + 1;
}

void kept_needs(Kept *kept, Kept *other) {
  if (other) add_need(kept, (uintptr_t)other);
}

void kept_needs_resource(Kept *kept, Resource *resource) {
  if (resource) add_need(kept, (uintptr_t)resource | 1);
}

void kept_pair(Kept *first, Kept *second) {
  first->partner = second;
  second->partner = first;
}

Resource *resource_create(Space space, Kept *made) {
  Resource *resource = heap_allocate(sizeof *resource);
  if (!resource) return NULL;
  resource->space = space;
  resource->made = made;
  resource->older = past.newest;
  return past.newest = resource;
}

void resource_add_part(Resource *whole, Resource *part) {
  part->is_part = true;
  part->next_part = whole->parts;
  whole->parts = part;
}

Resource *resource_in(Space space, uint64_t from, uint64_t to) {
  Resource *found = NULL;
  for (Resource *at = past.listed[space]; at; at = at->to > from ? at->left : at->right) {
    if (at->to > from) found = at;
  }
  return found && found->from < to ? found : NULL;
}

static uint64_t priority_of(const Resource *resource) { return hash_pair((uintptr_t)resource, 0); }

static void insert(Resource *resource) {
  Resource **link = &past.listed[resource->space];
  uint64_t priority = priority_of(resource);
  while (*link && priority_of(*link) > priority)
    link = resource->from < (*link)->from ? &(*link)->left : &(*link)->right;
  Resource **lower = &resource->left, **higher = &resource->right;
  for (Resource *at = *link; at;) {
    if (at->from < resource->from) {
      *lower = at;
      at = *(lower = &at->right);
    } else {
      *higher = at;
      at = *(higher = &at->left);
    }
  }
  *lower = *higher = NULL;
  *link = resource;
  resource->is_listed = true;
}

void resource_unlist(Resource *resource) {
  if (!resource->is_listed) return;
  resource->is_listed = false;
  Resource **link = &past.listed[resource->space];
  while (*link != resource) link = resource->from < (*link)->from ? &(*link)->left : &(*link)->right;
  Resource *lower = resource->left, *higher = resource->right;
  while (lower && higher) {
    if (priority_of(lower) > priority_of(higher)) {
      *link = lower;
      lower = *(link = &lower->right);
    } else {
      *link = higher;
      higher = *(link = &higher->left);
    }
  }
  *link = lower ? lower : higher;
}

// As in the model, a dead allocation keeps the addresses that no later one has taken.
void resource_list(Resource *resource, uint64_t from, uint64_t size) {
  uint64_t to = from + (size ? size : 1);
  if (to < from) return;
  size_t displaced = 0;
  for (Resource *old; (old = resource_in(resource->space, from, to));) {
    bool was_dead = resource_is_dead(old);
    old->is_superseded = !was_dead;
    if (old->from >= from && displaced < MAX_DISPLACED && resource->space >= SPACE_MEMORY) {
      memset(old->displaced, 0, sizeof old->displaced);
      resource->displaced[displaced++] = old;
    }
    if (was_dead && old->from < from) {
      old->to = from;
    } else if (was_dead && old->to > to) {
      old->from = to;
    } else {
      resource_unlist(old);
    }
  }
  resource->from = from;
  resource->to = to;
  insert(resource);
}

// The resource whose own end was the end of this one, or NULL.
static const Resource *cause_of_death(const Resource *resource) {
  if (!resource || resource->ended || resource->is_superseded) return resource;
  const Resource *cause = cause_of_death(resource->owners[0]);
  return cause ? cause : cause_of_death(resource->owners[1]);
}

bool resource_is_dead(const Resource *resource) { return cause_of_death(resource) != NULL; }

static void reach_resource(Resource *resource, unsigned reach);

static void reach_kept(Kept *kept, unsigned reach) {
  if (!kept || kept->reach >= reach) return;
  kept->reach = (uint8_t)reach;
  reach_resource(kept->subject, reach);
  reach_resource(kept->thread, 1);
  reach_kept(kept->partner, reach);
  reach_kept(kept->parent, 1);
  for (uint32_t i = 0; reach > 1 && i < kept->need_count; i++) {
    uintptr_t need = kept->needs[i];
    if (need & 1) {
      reach_resource((Resource *)(need - 1), reach - 1);
    } else {
      reach_kept((Kept *)need, reach - 1);
    }
  }
}

static void reach_resource(Resource *resource, unsigned reach) {
  if (!resource || resource->reach >= reach) return;
  resource->reach = (uint8_t)reach;
  reach_kept(resource->made, reach);
  reach_kept(resource->ended, reach);
  for (size_t i = 0; i < COUNT_OF(resource->owners); i++) reach_resource(resource->owners[i], reach);
  bool is_memory = resource->space == SPACE_MEMORY;
  for (size_t i = 0; i < MAX_DISPLACED && reach > 1 && (is_memory || resource->space == SPACE_DEVICE); i++)
    reach_resource(resource->displaced[i], GRAVE_REACH);
  for (Resource *part = resource->parts; part && (reach > GRAVE_REACH || is_memory); part = part->next_part) {
    if (!part->ended) reach_resource(part, reach);
  }
}

// Only a call that had not returned at the cut can have children after it.
static void reach_thread(ThreadState *thread) {
  for (Resource *each = thread->contexts; each; each = each->next_part) reach_resource(each, LIVE_REACH);
  for (Resource *each = thread->ranges; each; each = each->next_part) reach_resource(each, LIVE_REACH);
  reach_kept(thread->last_switch, LIVE_REACH);
  reach_kept(thread->last_call, GRAVE_REACH);
  uint32_t open = 0;
  for (uint32_t i = 0; i < thread->depth; i++) {
    if (thread->calls[i].kept && thread->calls[i].kept->chunk) thread->calls[open++] = thread->calls[i];
  }
  thread->depth = open;
}

// Dead resources are grouped by the place that ended them, so that a busy loop pushes out only its own. A range that
// nothing ends is counted among them. -1 for any other resource.
static int grave_group(const Resource *resource) {
  if (!resource->is_listed || (resource->space < SPACE_MEMORY && resource->space != SPACE_RANGE)) return -1;
  const Resource *cause = cause_of_death(resource);
  const Kept *call = resource->space == SPACE_RANGE ? resource->made : cause ? cause->ended : NULL;
  return call ? (int)(hash_pair(call->site, resource->space) % GRAVE_GROUPS) : -1;
}

// The most that each group may have, if all together are to stay within `graves`.
static size_t fair_share(const uint32_t *sizes, size_t graves) {
  size_t low = 1, high = graves;
  while (low < high) {
    size_t share = (low + high + 1) / 2, total = 0;
    for (size_t i = 0; i < GRAVE_GROUPS; i++) total += sizes[i] < share ? sizes[i] : share;
    if (total <= graves) {
      low = share;
    } else {
      high = share - 1;
    }
  }
  return low;
}

static void reach_all(size_t graves) {
  static uint32_t sizes[GRAVE_GROUPS], seen[GRAVE_GROUPS];
  memset(sizes, 0, sizeof sizes);
  memset(seen, 0, sizeof seen);
  for (Resource *resource = past.newest; resource; resource = resource->older) {
    int group = grave_group(resource);
    if (group >= 0) {
      sizes[group]++;
    } else if (resource->is_listed && !resource->is_part && !resource_is_dead(resource)) {
      reach_resource(resource, LIVE_REACH);
      if (resource->thread) reach_thread(resource->thread);
    }
  }
  // A group that is too large keeps its newest, and a few of its oldest.
  size_t share = fair_share(sizes, graves), oldest = share / 4;
  for (Resource *resource = past.newest; resource; resource = resource->older) {
    int group = grave_group(resource);
    if (group < 0) continue;
    size_t place = seen[group]++;
    if (place < share - oldest || place + oldest >= sizes[group]) reach_resource(resource, GRAVE_REACH);
  }
  for (Kept *kept = past.first; kept; kept = kept->later) {
    if (kept->is_held || kept->chunk) reach_kept(kept, 1);
  }
}

static void drop_unreached_links(Resource *resource) {
  for (Resource **link = &resource->parts; *link;) {
    if ((*link)->reach) {
      link = &(*link)->next_part;
    } else {
      *link = (*link)->next_part;
    }
  }
  for (size_t i = 0; i < MAX_DISPLACED; i++) {
    if (resource->displaced[i] && !resource->displaced[i]->reach) resource->displaced[i] = NULL;
  }
}

static void sweep_resources(void) {
  for (Resource *resource = past.newest; resource; resource = resource->older) {
    if (resource->reach) {
      drop_unreached_links(resource);
    } else {
      resource_unlist(resource);
    }
  }
  for (Resource **link = &past.newest; *link;) {
    Resource *resource = *link;
    if (resource->reach) {
      resource->reach = 0;
      link = &resource->older;
    } else {
      *link = resource->older;
      heap_free(resource->thread, sizeof *resource->thread);
      heap_free(resource, sizeof *resource);
    }
  }
}

static void sweep_kept(void) {
  for (Kept *kept = past.first, *later; kept; kept = later) {
    later = kept->later;
    if (kept->reach <= 1) drop_needs(kept);
    if (kept->reach) {
      kept->reach = 0;
      continue;
    }
    *(kept->earlier ? &kept->earlier->later : &past.first) = later;
    *(later ? &later->earlier : &past.last) = kept->earlier;
    heap_free(kept, sizeof *kept + kept->size);
  }
}

void past_collect(size_t graves) {
  reach_all(graves);
  sweep_resources();
  sweep_kept();
}
