// What is known of the run before the window: its resources, and copies of the records that made them what they are.
// A function that runs out of memory stops all logging, and returns NULL if it returns anything.
#pragma once

#include "log/window/records.h"
#include "table/keeping.h"

struct Chunk;
struct Resource;

// A kept call or mark.
typedef struct Kept {
  struct Kept *earlier, *later;  // by start

  // These are kept whenever this one is.
  struct Resource *subject;
  struct Resource *thread;
  struct Kept *partner;  // the pop of a push, the release of a retain, and the other way round
  struct Kept *parent;
  // And these unless it is only kept at several removes. A Resource has the lowest bit set.
  uintptr_t *needs;
  uint32_t need_count, need_room;

  uint64_t start;
  uint64_t launches, waits;  // how far the work had got
  uint32_t site;
  uint8_t reach;  // during a collection, how many removes further it keeps things; 0 if nothing has reached it
  bool by_runtime;
  bool is_held;  // it is kept whatever becomes of its subject

  // A call that had not returned at the cut is still to be read from its chunk.
  struct Chunk *chunk;
  uint32_t offset;

  uint32_t size;
  uint8_t bytes[];
} Kept;

enum { MAX_DISPLACED = 4, MAX_NESTING = 8 };

// A call whose children may be yet to come.
typedef struct {
  Record record;
  Kept *kept;  // NULL until something needs it
} Enclosing;

typedef struct {
  struct Resource *contexts;  // its stack, top first, linked by `next_part`
  struct Resource *ranges;    // likewise
  uint32_t range_count, excess_ranges;
  Kept *last_switch, *last_call;
  uint32_t depth;
  Enclosing calls[MAX_NESTING];
} ThreadState;

// One generation of an object, or one fact about it.
typedef struct Resource {
  uint64_t from, to;  // its handle, or the addresses that still lead to it
  struct Resource *left, *right;
  struct Resource *older;  // all of them, newest first
  Kept *made, *ended;
  struct Resource *owners[2];  // it ends with either
  struct Resource *parts, *next_part;
  struct Resource *displaced[MAX_DISPLACED];  // earlier holders of its handle; for a device, its primary context
  ThreadState *thread;
  uint8_t space;
  uint8_t reach;
  bool is_listed;  // resource_at finds it
  bool is_superseded;
  bool is_part;
  bool is_segment;  // blocks have been cut from it
} Resource;

// The earliest.
Kept *kept_first(void);

Kept *kept_create(WireReader record, WireReader addendum, uint64_t start);
void kept_needs(Kept *kept, Kept *other);
void kept_needs_resource(Kept *kept, Resource *resource);
void kept_pair(Kept *first, Kept *second);

static inline WireReader kept_bytes(const Kept *kept) { return (WireReader){kept->bytes, kept->bytes + kept->size}; }

// One that cannot be looked up.
Resource *resource_create(Space space, Kept *made);

// Makes it the holder of a handle or of addresses, in place of any others.
void resource_list(Resource *resource, uint64_t from, uint64_t size);
void resource_unlist(Resource *resource);
void resource_add_part(Resource *whole, Resource *part);

// The latest holder, live or dead, of a handle or an address; or the first one in a range.
Resource *resource_in(Space space, uint64_t from, uint64_t to);
static inline Resource *resource_at(Space space, uint64_t handle) { return resource_in(space, handle, handle + 1); }

bool resource_is_dead(const Resource *resource);

// Forgets all that neither a live resource nor one of at most `graves` dead ones rests on.
void past_collect(size_t graves);
