#include "log/window/captures.h"

#include "log/window/settings.h"

// Streams below this are not objects: they stand for a context's or a thread's own.
enum { FIRST_STREAM = 3 };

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
  Resource *member = handle ? add_resource(space, handle, 1, NULL) : NULL;
  if (member) member->owners[0] = capture;
}

Resource *follow_capture(Taken *taken) {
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

void begin_capture(Taken *taken) {
  Resource *capture = taken->kept->subject = add_resource(SPACE_CAPTURE, stream_key(taken), 1, taken->kept);
  if (!capture) return;
  capture->owners[0] = named_by(taken, taken->keeping->stream);
  join_capture(capture, SPACE_CAPTURED_STREAM, stream_key(taken));
  keeper.is_capturing = true;
  if (first_input(taken, SPACE_OTHER, UINT8_MAX) != NO_PARAM)
    keep_setting(taken, named_by(taken, first_input(taken, SPACE_OTHER, UINT8_MAX)), function_key(taken), true);
}

bool visit_captures(Taken *failed) {
  bool found = false;
  for (Resource *each = resource_in(SPACE_CAPTURE, 0, UINT64_MAX), *next; each; each = next) {
    next = resource_in(SPACE_CAPTURE, each->to, UINT64_MAX);
    if (resource_is_dead(each)) {
      resource_unlist(each);
      continue;
    }
    found = true;
    if (failed && keep_taken(failed))
      keep_setting(failed, each, function_key(failed) + (uint32_t)failed->record->result, false);
  }
  return found;
}

void end_capture(Taken *taken) {
  Resource *capture = live_at(SPACE_CAPTURE, stream_key(taken));
  if (!capture || !keep_taken(taken)) return;
  capture->ended = taken->kept;
  kept_needs_resource(taken->kept, capture);
  keeper.is_capturing = visit_captures(NULL);
}
