// Reads back what wire.h wrote. Bytes that are malformed or cut read as the end.
#pragma once

#include <stdbool.h>

#include "base/wire.h"

typedef struct {
  const uint8_t *at;
  const uint8_t *end;
} WireReader;

typedef struct {
  uint32_t number;
  uint64_t value;
  WireReader body;  // of a message or a packed field
} WireField;

static inline bool wire_has_more(const WireReader *reader) { return reader->at < reader->end; }

static inline uint64_t wire_read_varint(WireReader *reader) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && wire_has_more(reader); shift += 7) {
    uint8_t byte = *reader->at++;
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80) break;
  }
  return value;
}

static inline uint64_t wire_read_fixed(WireReader *reader, size_t size) {
  uint64_t value = 0;
  if ((size_t)(reader->end - reader->at) < size) size = (size_t)(reader->end - reader->at);
  memcpy(&value, reader->at, size);
  reader->at += size;
  return value;
}

static inline bool wire_read_field(WireReader *reader, WireField *field) {
  if (!wire_has_more(reader)) return false;
  uint64_t tag = wire_read_varint(reader);
  WireType type = tag & 7;
  field->number = (uint32_t)(tag >> 3);
  field->value = type == WIRE_FIXED64   ? wire_read_fixed(reader, sizeof(uint64_t))
                 : type == WIRE_FIXED32 ? wire_read_fixed(reader, sizeof(uint32_t))
                                        : wire_read_varint(reader);
  field->body.at = reader->at;
  if (type == WIRE_BYTES && field->value > (size_t)(reader->end - reader->at)) return false;
  if (type == WIRE_BYTES) reader->at += field->value;
  field->body.end = reader->at;
  return true;
}
