// Blanks what looks like a token, a key or a password before it reaches the file. src/trace/secrets.ts does the same
// for traces that are read, and test/trace/secret-cases.js holds the two to one another.
#pragma once

#include <stdint.h>

// Each writes the text, without its final zero, and returns the end. A text, or a whole command, at most doubles.
uint8_t *write_without_secrets(uint8_t *at, const char *text);

// `previous` is the argument before it, or "".
uint8_t *write_argument_without_secrets(uint8_t *at, const char *argument, const char *previous);
