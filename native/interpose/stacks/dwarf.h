// Reads DWARF's encodings from a range of bytes. A read past the end gives 0 and fails the reader for good.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
  const uint8_t *at;
  const uint8_t *end;
  bool failed;
} Reader;

static inline bool reader_has_more(const Reader *reader) { return !reader->failed && reader->at < reader->end; }

// Splits off the next `size` bytes.
static inline Reader read_block(Reader *reader, uint64_t size) {
  if (reader->failed || size > (uint64_t)(reader->end - reader->at)) {
    reader->failed = true;
    return (Reader){.failed = true};
  }
  reader->at += size;
  return (Reader){reader->at - size, reader->at, false};
}

static inline uint64_t read_unsigned(Reader *reader, size_t size) {
  Reader block = read_block(reader, size);
  uint64_t value = 0;
  if (!block.failed) memcpy(&value, block.at, size);
  return value;
}

static inline uint8_t read_byte(Reader *reader) { return (uint8_t)read_unsigned(reader, 1); }

static inline uint64_t read_leb128(Reader *reader, bool is_signed) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    uint8_t byte = read_byte(reader);
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte & 0x80) continue;
    return is_signed && (byte & 0x40) && shift < 57 ? value | UINT64_MAX << (shift + 7) : value;
  }
  reader->failed = true;
  return 0;
}

static inline uint64_t read_uleb(Reader *reader) { return read_leb128(reader, false); }
static inline int64_t read_sleb(Reader *reader) { return (int64_t)read_leb128(reader, true); }
