// Ids for modules, stacks and sites, found by the hash of their contents. Memory is fixed: what has been forgotten is
// defined again under a new id.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "log/definitions.h"

// Writes a definition's fields, other than its id, and returns their end.
typedef uint8_t *WriteFields(uint8_t *at, const void *subject);

// The epoch of definitions in which this thread's capture of a stack began. All that it finds and caches is of that
// one, so that no later epoch's definition can rest on an earlier one's.
extern INTERNAL THREAD_LOCAL uint32_t capture_epoch;

// The id of what has been defined in that epoch, else 0. Takes no lock.
uint32_t intern_find(DefinitionsField kind, uint64_t hash);

// Defines `subject`, whose fields take at most `size` bytes, unless another thread just has. 0 once logging has
// stopped.
uint32_t intern_define(DefinitionsField kind, uint64_t hash, size_t size, WriteFields *write, const void *subject);

// Lets a second hash lead to an id.
void intern_alias(DefinitionsField kind, uint64_t hash, uint32_t id);

void intern_reset(void);
