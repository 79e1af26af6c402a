// The record that is leaving the window: its values, and its copy with all that the copy rests on.
#pragma once

#include "log/window/past.h"

typedef struct {
  uint64_t calls, launches, waits;
} Progress;

typedef struct {
  Progress progress;
  uint64_t launches_at_wait;
  uint64_t hold_until;
  bool is_capturing;
  bool has_fault;
} KeeperState;

extern KeeperState keeper;

// The record in hand.
typedef struct {
  Resource *thread;
  const Record *record;
  WireReader following;
  const Keeping *keeping;
  Kept *kept;
  Contents contents;
} Taken;

Resource *live_at(Space space, uint64_t handle);
Resource *add_resource(Space space, uint64_t handle, uint64_t size, Kept *made);
Resource *obtain_resource(Space space, uint64_t handle);
Kept *copy_record(Resource *thread, const Record *record, WireReader addendum);
WireReader no_bytes(const Record *record);

// The innermost of the calls around the record in hand, outermost first so that they stay in order.
Kept *keep_parents(Resource *thread);

uint64_t value_of(const Taken *taken, uint8_t param);
size_t param_count(const Taken *taken);
bool is_input(const Taken *taken, size_t param);
uint64_t size_of(const Taken *taken);

// The first input in one of the spaces from `first` to `last`, other than the subject.
uint8_t first_input(const Taken *taken, Space first, Space last);

Resource *named_by(const Taken *taken, uint8_t param);
Resource *first_object(const Taken *taken);
Resource *device_of(const Taken *taken);
void need_inputs(Taken *taken);
void need_context(Taken *taken);

// Copies the record in hand, if that has not been done.
Kept *keep_taken(Taken *taken);

void end_resource(Resource *resource, Kept *ended);
