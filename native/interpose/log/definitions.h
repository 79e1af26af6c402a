// Definitions, which all threads share. These functions take the recorder lock, and work once thread_current has
// returned a thread.
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"
#include "trace_format.h"

// Returns room for a message body of up to `size` bytes, and holds the lock until definition_commit is given its end.
// Returns NULL, without the lock, once logging has stopped; no record will then be written, so any id will do.
uint8_t *definition_begin(DefinitionsField kind, size_t size);
void definition_commit(uint8_t *end);

// The id that follows `last`, for a definition that has been begun. After 2^31 they start again.
uint32_t definition_next_id(DefinitionsField kind, uint32_t last);

// A window drops old definitions an epoch at a time. So whoever remembers a thread's, a text's, a stack's or a kernel's
// id must define it again, under the same id, when it is first used in a later epoch.
extern INTERNAL _Atomic uint32_t definitions_epoch;

static inline uint32_t definition_epoch(void) { return atomic_load_explicit(&definitions_epoch, memory_order_relaxed); }

// `begin` runs at the start of each later epoch, under the lock.
void definitions_on_epoch(void (*begin)(void));

void define_property(const char *key, const char *value);
void define_loss(const char *reason);
