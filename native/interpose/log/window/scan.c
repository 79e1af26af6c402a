#include "log/window/scan.h"

#include "log/file.h"
#include "log/window/heap.h"
#include "log/window/keeper.h"

typedef struct {
  Record record;  // the next one
  WireReader rest;
  Chunk *chunk;
  Resource *thread;  // NULL until it is needed
  uint32_t thread_id;
  bool is_last_chance;
} Place;

static bool next_record(Place *place) {
  while (!record_peek(place->rest, &place->record)) {
    WireField field;
    if (!wire_read_field(&place->rest, &field)) return false;
    if (field.number != CALL_CHUNK_FIELD_THREAD) continue;
    place->thread_id = (uint32_t)field.value;
    place->thread = NULL;
  }
  place->rest.at = place->record.bytes.end;
  return true;
}

static inline bool advance(Place *place, uint64_t cut) {
  return next_record(place) && (place->record.start < cut || place->is_last_chance);
}

// A call that lasts into the window stays where it is, and holds up its chunk, unless older records follow it. A poll
// that still repeats is followed only by others.
static bool can_pass_open_call(const Place *place, uint64_t cut) {
  if (place->is_last_chance) return true;
  Place ahead = *place;
  const EntryPoint *entry = place->record.entry;
  return entry->signature->logging != LOGGING_POLL && advance(&ahead, cut);
}

static inline bool pass(Place *place, uint64_t cut) {
  Chunk *chunk = place->chunk;
  const Record *record = &place->record;
  bool is_open = record->entry && record->end >= cut && (record->end == NOT_RETURNED || !place->is_last_chance);
  if (is_open && !can_pass_open_call(place, cut)) return false;
  if (!place->thread && !(place->thread = keeper_thread(place->thread_id))) return false;
  if (is_open) {
    keeper_take_open(place->thread, record, chunk, (uint32_t)(record->bytes.at - chunk->header->payload));
  } else {
    keeper_take(place->thread, record, place->rest);
  }
  chunk->passed = (uint32_t)(place->rest.at - chunk->header->payload);
  chunk->passed_thread = place->thread_id;
  return true;
}

static void sift_down(Place **heap, size_t count, size_t at) {
  for (size_t child; (child = 2 * at + 1) < count; at = child) {
    if (child + 1 < count && heap[child + 1]->record.start < heap[child]->record.start) child++;
    if (heap[at]->record.start <= heap[child]->record.start) return;
    Place *later = heap[at];
    heap[at] = heap[child];
    heap[child] = later;
  }
}

static void merge(Place **heap, size_t count, uint64_t cut) {
  for (size_t at = count / 2; at-- > 0;) sift_down(heap, count, at);
  while (count) {
    Place *first = heap[0];
    // One thread mostly runs on for a while.
    uint64_t rival = count > 1 ? heap[1]->record.start : UINT64_MAX;
    if (count > 2 && heap[2]->record.start < rival) rival = heap[2]->record.start;
    bool has_more;
    while ((has_more = pass(first, cut) && advance(first, cut)) && first->record.start <= rival) continue;
    if (!has_more) heap[0] = heap[--count];
    sift_down(heap, count, 0);
  }
}

static bool is_due(const Chunk *chunk, uint64_t cut) { return chunk->kind == CHUNK_KIND_CALLS && chunk->opened < cut; }

static bool ends_by(const Chunk *chunk, uint64_t cut) { return chunk->closed && chunk->closed <= cut; }

static void complete_open_calls(uint64_t cut) {
  for (Kept *kept = kept_first(); kept; kept = kept->later) {
    if (!kept->chunk) continue;
    const uint8_t *bytes = kept->chunk->header->payload + kept->offset;
    Record record;
    if (record_peek((WireReader){bytes, bytes + kept->size}, &record) &&
        (record.end < cut || ends_by(kept->chunk, cut)))
      keeper_return(kept, &record);
  }
}

void scan_until(uint64_t cut) {
  Chunk *lists[] = {chunks.closed, chunks.open};
  size_t due = 1, count = 0;
  for (size_t i = 0; i < COUNT_OF(lists); i++) {
    for (Chunk *chunk = lists[i]; chunk; chunk = chunk->later) due += is_due(chunk, cut);
  }
  Place *places = heap_allocate(due * sizeof *places), **heap = heap_allocate(due * sizeof *heap);
  for (size_t i = 0; places && heap && i < COUNT_OF(lists); i++) {
    for (Chunk *chunk = lists[i]; chunk; chunk = chunk->later) {
      if (!is_due(chunk, cut) || !chunk_load(chunk)) continue;
      Place *place = heap[count] = &places[count];
      *place = (Place){.rest = {chunk->header->payload + chunk->passed, chunk_end(chunk)},
                       .chunk = chunk,
                       .thread_id = chunk->passed_thread,
                       .is_last_chance = ends_by(chunk, cut)};
      count += advance(place, cut);
    }
  }
  if (!file_has_stopped()) complete_open_calls(cut);
  if (!file_has_stopped()) merge(heap, count, cut);
  if (!file_has_stopped()) complete_open_calls(cut);
  if (!file_has_stopped()) keeper_finish();
  heap_free(places, due * sizeof *places);
  heap_free(heap, due * sizeof *heap);
}
