// Definitions, which all threads share. These functions take the recorder lock, and work once thread_current has
// returned a thread.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "trace_format.h"

// Returns room for a message body of up to `size` bytes, and holds the lock until definition_commit is given its end.
// Returns NULL, without the lock, once logging has stopped; no record will then be written, so any id will do.
uint8_t *definition_begin(DefinitionsField kind, size_t size);
void definition_commit(uint8_t *end);

void define_property(const char *key, const char *value);
void define_loss(const char *reason);
