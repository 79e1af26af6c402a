#include "domains/nccl/operations.h"

#include "base/fork.h"
#include "base/hash.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/wire.h"
#include "calls/ask.h"
#include "domains/nccl/communicators.h"

enum { LEGACY_STREAM = 1, PER_THREAD_STREAM = 2, CAPTURE_ACTIVE = 1, BUCKETS = 1024, COLUMNS = 3 };

// How many operations of one channel a graph or a capture holds.
typedef struct Tally {
  struct Tally *next;
  uint64_t holder;
  uint64_t handle, identity, channel;
  uint64_t count;
} Tally;

static Tally *_Atomic tallies[BUCKETS];
static Tally *spare_tallies;
static _Atomic bool has_captured, has_tallies;

static void forget_tallies(void) {
  if (has_tallies) memset(tallies, 0, sizeof tallies);
  spare_tallies = NULL;
  has_tallies = false;
}
RESET_AFTER_FORK(forget_tallies);

static Tally *_Atomic *bucket_of(uint64_t holder) { return &tallies[hash_pair(holder, 0) % BUCKETS]; }

// Without the lock, so that a graph with no operations pays for none.
static bool may_hold_operations(uint64_t holder) { return has_tallies && holder && *bucket_of(holder); }

static void add_tally(Tally added) {
  Tally *tally = *bucket_of(added.holder);
  while (tally && !(tally->holder == added.holder && tally->handle == added.handle &&
                    tally->identity == added.identity && tally->channel == added.channel))
    tally = tally->next;
  if (tally) {
    tally->count += added.count;
    return;
  }
  tally = spare_tallies ? spare_tallies : memory_allocate(sizeof *tally);
  if (!tally) return;
  spare_tallies = tally->next;
  *tally = added;
  tally->next = *bucket_of(added.holder);
  *bucket_of(added.holder) = tally;
  has_tallies = true;
}

// Stands for the stream's capture, as no graph's handle can; 0 without one.
static uint64_t capture_of(const Call *call, uint64_t stream) {
  if (!stream && call->entry->per_thread_stream) stream = PER_THREAD_STREAM;
  if (!has_captured || stream <= LEGACY_STREAM) return 0;
  int status = 0;
  uint64_t id = 0;
  ASK(call->thread, cuStreamGetCaptureInfo, stream, word_of(&status), word_of(&id));
  return status == CAPTURE_ACTIVE ? id | UINT64_C(1) << 63 : 0;
}

// Gives the channel's new count, or 0 if there is no such channel.
static uint64_t advance(Communicator *communicator, uint64_t channel, uint64_t count) {
  if (!channel) return communicator->collectives += count;
  uint64_t channels = 2 * (uint64_t)communicator->size;
  if (channel > channels) return 0;
  if (!communicator->transfers) communicator->transfers = memory_map(channels * sizeof(uint64_t));
  return communicator->transfers ? communicator->transfers[channel - 1] += count : 0;
}

static void count_operation(Call *call, uint64_t handle, uint64_t channel, uint64_t stream, PLACE) {
  PRESERVE_ERRNO;
  communicator_prepare(handle);
  uint64_t capture = capture_of(call, stream);
  recorder_lock();
  Communicator *communicator = communicator_at(handle);
  if (communicator) {
    *identity = communicator->identity;
    *rank = (uint64_t)communicator->rank;
    *size = (uint64_t)communicator->size;
    if (capture) add_tally((Tally){NULL, capture, handle, communicator->identity, channel, 1});
    *sequence = capture ? 0 : advance(communicator, channel, 1);
  }
  recorder_unlock();
}

void count_collective(HOOK, uint64_t handle, uint64_t stream, PLACE) {
  count_operation(call, handle, 0, stream, identity, rank, size, sequence);
}

void count_send(HOOK, uint64_t handle, uint64_t peer, uint64_t stream, PLACE) {
  count_operation(call, handle, 1 + 2 * (uint64_t)(uint32_t)peer, stream, identity, rank, size, sequence);
}

void count_receive(HOOK, uint64_t handle, uint64_t peer, uint64_t stream, PLACE) {
  count_operation(call, handle, 2 + 2 * (uint64_t)(uint32_t)peer, stream, identity, rank, size, sequence);
}

void expect_captured_operations(HOOK) { has_captured = true; }

void find_captured_operations(HOOK, uint64_t stream) {
  call->replacement[0] = has_tallies ? capture_of(call, stream) : 0;
}

void keep_captured_operations(HOOK, uint64_t graph) {
  add_operations(call, graph, call->replacement[0]);
  forget_operations(call, call->replacement[0]);
}

void add_operations(HOOK, uint64_t graph, uint64_t source) {
  if (call->result != RESULT_SUCCESS || !graph || graph == source || !may_hold_operations(source)) return;
  recorder_lock();
  for (const Tally *tally = *bucket_of(source); tally; tally = tally->next) {
    if (tally->holder == source)
      add_tally((Tally){NULL, graph, tally->handle, tally->identity, tally->channel, tally->count});
  }
  recorder_unlock();
}

void replace_operations(HOOK, uint64_t graph, uint64_t source) {
  if (call->result != RESULT_SUCCESS) return;
  forget_operations(call, graph);
  add_operations(call, graph, source);
}

void forget_operations(HOOK, uint64_t graph) {
  if (!may_hold_operations(graph)) return;
  recorder_lock();
  Tally *others = NULL;
  for (Tally *tally = *bucket_of(graph), *next; tally; tally = next) {
    Tally **list = tally->holder == graph ? &spare_tallies : &others;
    next = tally->next;
    tally->next = *list;
    *list = tally;
  }
  *bucket_of(graph) = others;
  recorder_unlock();
}

static uint8_t *write_rows(uint8_t *at, const Items *items) {
  const char *words = items->source[0];
  for (size_t i = 0; i < items->count * COLUMNS; i++) at = wire_varint(at, load_bytes(words + 8 * i, 8));
  return at;
}

// Channels for which the thread's scratch space has no room are counted, but not listed.
void count_launched_operations(HOOK, uint64_t graph) {
  if (!may_hold_operations(graph)) return;
  PRESERVE_ERRNO;
  char *rows = (char *)call->thread->calls.scratch;
  size_t count = 0;
  recorder_lock();
  for (const Tally *tally = *bucket_of(graph); tally; tally = tally->next) {
    Communicator *communicator = tally->holder == graph ? communicator_at(tally->handle) : NULL;
    if (!communicator || communicator->identity != tally->identity) continue;
    uint64_t row[COLUMNS] = {tally->handle, tally->channel, advance(communicator, tally->channel, tally->count)};
    if ((count + 1) * sizeof row <= sizeof call->thread->calls.scratch)
      memcpy(rows + count++ * sizeof row, row, sizeof row);
  }
  recorder_unlock();
  if (count) call->items = (Items){write_rows, count * COLUMNS * WIRE_MAX_VARINT, count, {rows}, 0};
}
