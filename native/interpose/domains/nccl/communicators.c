#include "domains/nccl/communicators.h"

#include <unistd.h>

#include "base/fork.h"
#include "base/hash.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/pointers.h"
#include "domains/nccl/library.h"
#include "log/clock.h"

enum { NO_COLOUR = -1, NCCL_IN_PROGRESS = 7 };

// How often this process has asked for a communicator in the same way. Under NCCL_COMM_ID all unique ids are equal.
typedef struct Request {
  struct Request *next;
  uint64_t key, count;
} Request;

static Communicator *communicators;
static Request *requests;
static _Atomic uint32_t without_handle;

// The one that the thread's present call makes.
static THREAD_LOCAL Communicator *in_making;

static void forget_communicators(void) {
  communicators = NULL;
  requests = NULL;
  without_handle = 0;
  in_making = NULL;
}
RESET_AFTER_FORK(forget_communicators);

// It is never 0, and fits a double.
static uint64_t identity_from(uint64_t first, uint64_t second) { return hash_pair(first, second) >> 12 | 1; }

static uint64_t next_identity(uint64_t origin, int rank) {
  uint64_t key = hash_pair(origin, (uint32_t)rank);
  Request *request = requests;
  while (request && request->key != key) request = request->next;
  if (!request) {
    if (!(request = memory_allocate(sizeof *request))) return 0;
    *request = (Request){requests, key, 0};
    requests = request;
  }
  return identity_from(origin, request->count++);
}

Communicator *communicator_at(uint64_t handle) {
  Communicator *each = handle ? communicators : NULL;
  while (each && each->handle != handle) each = each->next;
  return each;
}

static void release(Communicator *communicator) {
  if (!communicator) return;
  if (communicator->destination) without_handle--;
  if (communicator->transfers) memory_unmap(communicator->transfers, 2 * sizeof(uint64_t) * communicator->size);
  *communicator = (Communicator){.next = communicator->next};
}

static Communicator *add(uint64_t identity, int rank, int size) {
  Communicator *each = communicators;
  while (each && (each->handle || each->destination)) each = each->next;
  if (!each) {
    if (!(each = memory_allocate(sizeof *each))) return NULL;
    each->next = communicators;
    communicators = each;
  }
  *each = (Communicator){.next = each->next, .identity = identity, .rank = rank, .size = size > 0 ? size : 0};
  return each;
}

// It is left without a destination until the call has returned: before that, the word there may be an old handle.
static uint64_t begin(Call *call, uint64_t destination, uint64_t identity, int rank, int size) {
  in_making = identity && destination ? add(identity, rank, size) : NULL;
  if (in_making) in_making->handle = (uintptr_t)in_making;
  call->replacement[0] = destination;
  return identity;
}

void begin_by_id(HOOK, const uint64_t *destination, uint64_t id, uint64_t rank, uint64_t size, uint64_t *identity) {
  recorder_lock();
  *identity = begin(call, *destination, next_identity(id, (int)rank), (int)rank, (int)size);
  recorder_unlock();
}

void begin_split(HOOK, uint64_t handle, uint64_t colour, const uint64_t *destination, uint64_t *identity) {
  communicator_prepare(handle);
  recorder_lock();
  Communicator *parent = communicator_at(handle);
  uint64_t split = parent ? hash_pair(parent->identity, parent->splits++) : 0;
  if (parent && (int)colour != NO_COLOUR) *identity = begin(call, *destination, identity_from(split, colour), 0, 0);
  recorder_unlock();
}

// The ranks that are left out make no call, so it cannot count as a split. They may be listed in any order.
void begin_shrink(HOOK, uint64_t handle, uint64_t excluded, uint64_t count, const uint64_t *destination,
                  uint64_t *identity) {
  if ((int)count < 0 || !is_readable(excluded, count * sizeof(int))) return;
  uint64_t sum = 0;
  for (size_t i = 0; i < count; i++) sum += hash_pair(((const uint32_t *)pointer_to(excluded))[i], 0);
  communicator_prepare(handle);
  recorder_lock();
  Communicator *parent = communicator_at(handle);
  if (parent)
    *identity = begin(call, *destination, next_identity(hash_pair(parent->identity, sum), parent->rank), 0, 0);
  recorder_unlock();
}

// The old ranks need not be given the id, and the new ones have no parent, so the two halves get different identities.
void begin_grow(HOOK, uint64_t handle, uint64_t id, uint64_t rank, const uint64_t *destination, uint64_t *identity) {
  communicator_prepare(handle);
  recorder_lock();
  Communicator *parent = communicator_at(handle);
  if (parent) *identity = begin(call, *destination, next_identity(parent->identity, parent->rank), 0, 0);
  if (!handle) *identity = begin(call, *destination, next_identity(id, (int)rank), 0, 0);
  recorder_unlock();
}

static uint64_t handle_for(const Communicator *communicator) {
  uint64_t at = communicator->destination;
  return at && is_readable(at, sizeof(uint64_t)) ? load_bytes(pointer_to(at), sizeof(uint64_t)) : 0;
}

static void bind_handle(Communicator *communicator, uint64_t handle) {
  communicator->handle = handle;
  communicator->destination = 0;
  without_handle--;
}

static void finish_making(const Call *call) {
  Communicator *made = in_making;
  in_making = NULL;
  if (call->result != RESULT_SUCCESS && call->result != NCCL_IN_PROGRESS) return release(made);
  made->handle = 0;
  made->destination = call->replacement[0];
  without_handle++;
  uint64_t handle = handle_for(made);
  if (!handle) return;
  release(communicator_at(handle));
  bind_handle(made, handle);
}

// A word that names a live communicator has been used for something else since a failure.
static void bind_given_handles(void) {
  for (Communicator *each = communicators; each && without_handle; each = each->next) {
    uint64_t handle = handle_for(each);
    if (handle && communicator_at(handle)) {
      release(each);
    } else if (handle) {
      bind_handle(each, handle);
    }
  }
}

void find_handles(HOOK) {
  if (!in_making && !without_handle) return;
  PRESERVE_ERRNO;
  recorder_lock();
  if (in_making) finish_making(call);
  bind_given_handles();
  recorder_unlock();
}

// To ask a communicator that is not ready for its rank would put it into an error state.
static bool ask_place(uint64_t handle, int *rank, int *size) {
  typedef int (*Query)(uint64_t handle, int *answer);
  Query get_state = nccl_function("ncclCommGetAsyncError");
  Query get_rank = nccl_function("ncclCommUserRank"), get_size = nccl_function("ncclCommCount");
  int state;
  if (!get_state || !get_rank || !get_size || get_state(handle, &state) || state) return false;
  return !get_rank(handle, rank) && !get_size(handle, size);
}

void communicator_prepare(uint64_t handle) {
  PRESERVE_ERRNO;
  recorder_lock();
  if (without_handle && !communicator_at(handle)) bind_given_handles();
  Communicator *communicator = communicator_at(handle);
  bool is_unplaced = communicator && !communicator->size;
  recorder_unlock();
  int rank, size;
  if (!is_unplaced || !ask_place(handle, &rank, &size)) return;
  recorder_lock();
  if (communicator->handle == handle && !communicator->size) {
    communicator->rank = rank;
    communicator->size = size;
  }
  recorder_unlock();
}

void describe_child(HOOK, uint64_t handle, uint64_t *rank, uint64_t *size) {
  if (handle) describe_communicator(call, handle, &(uint64_t){0}, rank, size, &(uint64_t){0});
}

void name_local(HOOK, uint64_t *identity) { *identity = identity_from((uint64_t)getpid(), clock_ticks_after()); }

void add_local(HOOK, uint64_t handles, uint64_t count, uint64_t identity) {
  if (call->result != RESULT_SUCCESS || !is_readable(handles, count * sizeof(uint64_t))) return;
  recorder_lock();
  for (size_t rank = 0; rank < count; rank++) {
    uint64_t handle = ((const uint64_t *)pointer_to(handles))[rank];
    release(communicator_at(handle));
    Communicator *communicator = add(identity, (int)rank, (int)count);
    if (communicator) communicator->handle = handle;
  }
  recorder_unlock();
}

void describe_communicator(HOOK, uint64_t handle, uint64_t *identity, uint64_t *rank, uint64_t *size,
                           uint64_t *sequence) {
  communicator_prepare(handle);
  recorder_lock();
  const Communicator *communicator = communicator_at(handle);
  if (communicator) {
    *identity = communicator->identity;
    *rank = (uint64_t)communicator->rank;
    *size = (uint64_t)communicator->size;
    *sequence = communicator->collectives;
  }
  recorder_unlock();
}

void end_communicator(HOOK, uint64_t handle) {
  PRESERVE_ERRNO;
  recorder_lock();
  release(communicator_at(handle));
  recorder_unlock();
}

void log_first_error(HOOK, uint64_t handle, uint64_t error) {
  if (error == RESULT_SUCCESS || error == NCCL_IN_PROGRESS) return;
  recorder_lock();
  Communicator *communicator = communicator_at(handle);
  if (communicator && !communicator->has_failed) call->wanted = communicator->has_failed = true;
  recorder_unlock();
}
