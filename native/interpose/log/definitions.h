// Definitions, which all threads share. These functions take the recorder lock, and work once thread_current has
// returned a thread.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Fields of Definitions.
typedef enum {
  DEFINE_PROCESS = 1,
  DEFINE_FUNCTION,
  DEFINE_THREAD,
  DEFINE_TEXT,
  DEFINE_MODULE,
  DEFINE_NATIVE_STACK,
  DEFINE_PYTHON_CODE,
  DEFINE_PYTHON_STACK,
  DEFINE_SITE,
  DEFINE_KERNEL,
  DEFINE_DEVICE,
  DEFINE_PROPERTY,
  DEFINE_LOSS,
} DefinitionKind;

// Returns room for a message body of up to `size` bytes, and holds the lock until definition_commit is given its end.
// Returns NULL, without the lock, once logging has stopped; no record will then be written, so any id will do.
uint8_t *definition_begin(DefinitionKind kind, size_t size);
void definition_commit(uint8_t *end);

void define_property(const char *key, const char *value);
void define_loss(const char *reason);
