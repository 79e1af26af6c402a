// The functions that rows of the call table name in `before` and `after`. A `before` hook runs once the inputs are
// read, and may fill in the call's kernel and items or replace an argument. An `after` hook runs whatever the result;
// outputs are 0 unless the call succeeded.
#pragma once

#include <stdint.h>

#include "calls/thread_state.h"

// Every hook's first parameter.
#define HOOK __attribute__((unused)) Call *call

// callbacks.c
void watch_callback(HOOK, uint64_t *function);
void watch_host_node(HOOK, uint64_t *params, uint64_t function);
void watch_generic_node(HOOK, uint64_t *params, uint64_t function);
void restore_host_node(HOOK, uint64_t params);

// context.c
void set_context(HOOK, uint64_t context);
void observe_context(HOOK, uint64_t context);
void forget_context(HOOK);

// devices.c
void begin_init(HOOK);
void describe_devices(HOOK);

// failed_free.c
void explain_failed_free(HOOK, uint64_t address);

// ../handles.c
void handle_created(HOOK, uint64_t handle);
void handle_destroyed(HOOK, uint64_t handle);
void doubt_handles(HOOK);
void doubt_handles_if_inactive(HOOK, uint64_t device);
void log_if_set(HOOK, uint64_t output);

// launches.c
void name_function(HOOK, uint64_t function, const uint64_t *name);
void name_kernel(HOOK, uint64_t kernel, const uint64_t *name);
void name_function_of_kernel(HOOK, uint64_t function, uint64_t kernel);
void capture_kernel(HOOK, uint64_t function, uint64_t kernel, uint64_t params, uint64_t extra);
void learn_kernel(HOOK, uint64_t function, uint64_t kernel, uint64_t params, uint64_t extra);

// lists.c
void list_access(HOOK, uint64_t descriptors, uint64_t count);
void list_copies(HOOK, uint64_t destinations, uint64_t sources, uint64_t sizes, uint64_t count);
void list_3d_copies(HOOK, uint64_t operations, uint64_t count);
void list_ranges(HOOK, uint64_t addresses, uint64_t sizes, uint64_t count);
void list_memory_operations(HOOK, uint64_t operations, uint64_t count);
void expect_handles(HOOK, uint64_t handles, const uint64_t *capacity);
void list_handles(HOOK, uint64_t handles, uint64_t count);

// memory.c
void note_memory(HOOK, uint64_t address, uint64_t size);
void note_pitched_memory(HOOK, uint64_t address, uint64_t pitch, uint64_t height);
void note_imported_memory(HOOK, uint64_t address);
