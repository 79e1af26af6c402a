// Ids for modules, stacks and sites, found by the hash of their contents. Memory is fixed: what has been forgotten is
// defined again under a new id.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "log/definitions.h"

// Writes a definition's fields, other than its id, and returns their end.
typedef uint8_t *WriteFields(uint8_t *at, const void *subject);

// The id of a known definition, else 0. Takes no lock.
uint32_t intern_find(DefinitionsField kind, uint64_t hash);

// Defines `subject`, whose fields take at most `size` bytes, unless another thread just has. 0 once logging has
// stopped.
uint32_t intern_define(DefinitionsField kind, uint64_t hash, size_t size, WriteFields *write, const void *subject);

// Lets a second hash lead to an id.
void intern_alias(DefinitionsField kind, uint64_t hash, uint32_t id);

void intern_reset(void);
