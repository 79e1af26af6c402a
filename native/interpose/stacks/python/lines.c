#include "stacks/python/lines.h"

// Pairs of bytes: how much bytecode the entry covers, and how the line changes.
SourceLine line_in_3_10_table(Bytes table, int32_t first_line, uint32_t instruction) {
  enum { NO_LINE = -128 };
  uint32_t line = (uint32_t)first_line;
  uint32_t covered = 0;
  for (uint32_t at = 0; at + 2 <= table.size; at += 2) {
    int8_t change = (int8_t)table.start[at + 1];
    if (change != NO_LINE) line += (uint32_t)change;
    covered += table.start[at];
    if (covered > 2 * instruction) return (SourceLine){change == NO_LINE ? 0 : line, at + 2};
  }
  return (SourceLine){0, (uint32_t)table.size};
}

// From 3.11, an entry's first byte has its top bit set, its form in the next four, and its length in the last three.
enum { ENTRY_START = 0x80, FORM_SAME_LINE = 10, FORM_NO_COLUMNS = 13, FORM_LONG = 14, FORM_NO_LINE = 15 };

// Six bits to a byte, least significant first; the lowest bit of the whole is the sign.
static int32_t signed_varint(const uint8_t *at, const uint8_t *end) {
  uint32_t value = 0;
  for (unsigned shift = 0; at < end && shift < 32; shift += 6) {
    value |= (uint32_t)(*at & 0x3f) << shift;
    if (!(*at++ & 0x40)) break;
  }
  return value & 1 ? -(int32_t)(value >> 1) : (int32_t)(value >> 1);
}

static int32_t line_change(unsigned form, const uint8_t *operands, const uint8_t *end) {
  if (form == FORM_NO_COLUMNS || form == FORM_LONG) return signed_varint(operands, end);
  return form > FORM_SAME_LINE && form < FORM_NO_COLUMNS ? (int32_t)form - FORM_SAME_LINE : 0;
}

SourceLine line_in_location_table(Bytes table, int32_t first_line, uint32_t instruction) {
  uint32_t line = (uint32_t)first_line;
  uint32_t covered = 0;
  for (uint32_t at = 0; at < table.size;) {
    uint8_t head = table.start[at++];
    const uint8_t *operands = table.start + at;
    while (at < table.size && !(table.start[at] & ENTRY_START)) at++;
    unsigned form = head >> 3 & 15;
    line += (uint32_t)line_change(form, operands, table.start + at);
    covered += (head & 7) + 1;
    if (covered > instruction) return (SourceLine){form == FORM_NO_LINE ? 0 : line, at};
  }
  return (SourceLine){0, (uint32_t)table.size};
}
