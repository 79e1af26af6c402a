// The live communicators. Each has an identity, which is equal on all its ranks and made as NCCL makes its own: from
// the unique id, or from the parent, the number of its earlier splits and the colour. 0 stands for an unknown one.
#pragma once

#include "calls/hook.h"

typedef struct Communicator {
  struct Communicator *next;
  uint64_t handle;       // 0 until NCCL has given it out
  uint64_t destination;  // where the program is to find the handle, until then
  uint64_t identity;
  int rank, size;  // the size is 0 until both are known
  uint64_t splits;
  uint64_t collectives;
  uint64_t *transfers;  // for each peer, the sends and then the receives; NULL until there is one
  bool has_failed;
} Communicator;

// Needs the recorder lock. NULL for a handle that is not live.
Communicator *communicator_at(uint64_t handle);

// Learns what is still unknown of it. Not under the recorder lock.
void communicator_prepare(uint64_t handle);

void begin_by_id(HOOK, const uint64_t *destination, uint64_t id, uint64_t rank, uint64_t size, uint64_t *identity);
void begin_split(HOOK, uint64_t parent, uint64_t colour, const uint64_t *destination, uint64_t *identity);
void begin_shrink(HOOK, uint64_t parent, uint64_t excluded, uint64_t count, const uint64_t *destination,
                  uint64_t *identity);
void begin_grow(HOOK, uint64_t parent, uint64_t id, uint64_t rank, const uint64_t *destination, uint64_t *identity);

// A communicator that is made in a group or without blocking may get its handle only after the call that asked for it.
void find_handles(HOOK);

void describe_child(HOOK, uint64_t handle, uint64_t *rank, uint64_t *size);

// For ncclCommInitAll, whose ranks are all in this process.
void name_local(HOOK, uint64_t *identity);
void add_local(HOOK, uint64_t handles, uint64_t count, uint64_t identity);

// `sequence` gets the number of its collectives so far.
void describe_communicator(HOOK, uint64_t handle, uint64_t *identity, uint64_t *rank, uint64_t *size,
                           uint64_t *sequence);
void end_communicator(HOOK, uint64_t handle);

void log_first_error(HOOK, uint64_t handle, uint64_t error);
