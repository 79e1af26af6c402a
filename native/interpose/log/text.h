#pragma once

#include <stddef.h>
#include <stdint.h>

enum { MAX_TEXT_SIZE = 16384 };

// The id of a Text with these bytes, cut to MAX_TEXT_SIZE; 0 once logging has stopped. Known texts take no lock.
uint32_t text_intern(const char *bytes, size_t size);

// The same for a C string; 0 for NULL.
uint32_t text_intern_string(const char *text);
