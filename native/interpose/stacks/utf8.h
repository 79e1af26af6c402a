#pragma once

#include <stdint.h>

enum { MAX_UTF8_CHARACTER = 4 };

// Writes one character and returns its end. Lone surrogates, as which Python keeps a path's undecodable bytes, and
// numbers beyond Unicode become the replacement character.
static inline uint8_t *utf8_write(uint8_t *at, uint32_t character) {
  static const uint8_t prefixes[] = {0x00, 0xc0, 0xe0, 0xf0};
  if ((character >= 0xd800 && character <= 0xdfff) || character > 0x10ffff) character = 0xfffd;
  int following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
  *at++ = (uint8_t)(prefixes[following] | character >> 6 * following);
  while (following--) *at++ = (uint8_t)(0x80 | (character >> 6 * following & 0x3f));
  return at;
}
