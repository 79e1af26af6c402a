// Numbers a communicator's collectives, and its sends to and receives from each peer, from 1. These are its channels:
// 0 for the collectives, 1 + 2 * peer for sends and 2 + 2 * peer for receives. An operation that is captured gets 0,
// and counts at each launch of its graph, which lists where its channels then stand.
#pragma once

#include "calls/hook.h"

#define PLACE uint64_t *identity, uint64_t *rank, uint64_t *size, uint64_t *sequence

void count_collective(HOOK, uint64_t handle, uint64_t stream, PLACE);
void count_send(HOOK, uint64_t handle, uint64_t peer, uint64_t stream, PLACE);
void count_receive(HOOK, uint64_t handle, uint64_t peer, uint64_t stream, PLACE);

// The driver's rows name these. A graph here may be an executable one.
void expect_captured_operations(HOOK);
void find_captured_operations(HOOK, uint64_t stream);
void keep_captured_operations(HOOK, uint64_t graph);
void add_operations(HOOK, uint64_t graph, uint64_t source);
void replace_operations(HOOK, uint64_t graph, uint64_t source);
void forget_operations(HOOK, uint64_t graph);
void count_launched_operations(HOOK, uint64_t graph);
