#include "stacks/eh_frame.h"

// DW_EH_PE_*: the low half gives a value's format, the high half what it is relative to.
enum {
  FORMAT_POINTER = 0x00,
  FORMAT_ULEB = 0x01,
  FORMAT_U16 = 0x02,
  FORMAT_U32 = 0x03,
  FORMAT_U64 = 0x04,
  FORMAT_SLEB = 0x09,
  FORMAT_S16 = 0x0a,
  FORMAT_S32 = 0x0b,
  FORMAT_S64 = 0x0c,
  FORMAT_MASK = 0x0f,
  RELATIVE_TO_FIELD = 0x10,
  RELATIVE_TO_HEADER = 0x30,
};

typedef struct {
  int32_t start;
  int32_t entry;
} TableRow;

static uint64_t read_value(Reader *reader, uint8_t encoding) {
  switch (encoding & FORMAT_MASK) {
    case FORMAT_POINTER:
    case FORMAT_U64:
    case FORMAT_S64:
      return read_unsigned(reader, 8);
    case FORMAT_U32:
      return read_unsigned(reader, 4);
    case FORMAT_S32:
      return (uint64_t)(int32_t)read_unsigned(reader, 4);
    case FORMAT_U16:
      return read_unsigned(reader, 2);
    case FORMAT_S16:
      return (uint64_t)(int16_t)read_unsigned(reader, 2);
    case FORMAT_ULEB:
      return read_uleb(reader);
    case FORMAT_SLEB:
      return (uint64_t)read_sleb(reader);
    default:
      reader->failed = true;
      return 0;
  }
}

uintptr_t eh_frame_read_address(Reader *reader, uint8_t encoding) {
  uintptr_t field = (uintptr_t)reader->at;
  int relation = encoding & ~FORMAT_MASK;
  if (relation && relation != RELATIVE_TO_FIELD) reader->failed = true;
  return read_value(reader, encoding) + (relation ? field : 0);
}

// Reads from an address to the end of its segment, so that no damaged length or offset leads outside the object.
static Reader reader_at(const Object *object, uintptr_t address) {
  Bytes segment = object_segment_around(object, address);
  if (!segment.size) return (Reader){.failed = true};
  return (Reader){(const uint8_t *)address, segment.start + segment.size, false};
}

static Reader entry_at(const Object *object, uintptr_t address) {
  Reader reader = reader_at(object, address);
  uint64_t size = read_unsigned(&reader, 4);
  if (size == UINT32_MAX) size = read_unsigned(&reader, 8);
  return read_block(&reader, size);
}

static TableRow row_at(const Reader *table, size_t index) {
  TableRow row;
  memcpy(&row, table->at + index * sizeof row, sizeof row);
  return row;
}

// The address of the last entry that starts at or before `address`, else 0.
static uintptr_t search_table(const Object *object, uintptr_t address) {
  uintptr_t header = (uintptr_t)object_segment(object, PT_GNU_EH_FRAME).start;
  Reader reader = reader_at(object, header);
  uint8_t version = read_byte(&reader);
  uint8_t section_encoding = read_byte(&reader);
  uint8_t count_encoding = read_byte(&reader);
  uint8_t row_encoding = read_byte(&reader);
  read_value(&reader, section_encoding);
  uint32_t count = (uint32_t)read_value(&reader, count_encoding);
  Reader table = read_block(&reader, count * sizeof(TableRow));
  if (table.failed || version != 1 || row_encoding != (RELATIVE_TO_HEADER | FORMAT_S32)) return 0;

  size_t low = 0;
  for (size_t high = count; low < high;) {
    size_t middle = (low + high) / 2;
    if (header + (uintptr_t)row_at(&table, middle).start <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low ? header + (uintptr_t)row_at(&table, low - 1).entry : 0;
}

static bool read_augmentation(Reader letters, Reader *entry, FrameDescription *description) {
  uint8_t first = read_byte(&letters);
  if (first != 'z') return !first;
  description->has_augmentation_data = true;
  Reader data = read_block(entry, read_uleb(entry));
  for (uint8_t letter; (letter = read_byte(&letters));) {
    if (letter == 'R') {
      description->address_encoding = read_byte(&data);
    } else if (letter == 'S') {
      description->is_signal_frame = true;
    } else if (letter == 'P') {
      read_value(&data, read_byte(&data));
    } else if (letter == 'L') {
      read_byte(&data);
    } else {
      return false;
    }
  }
  return !data.failed;
}

static bool read_common_entry(Reader entry, FrameDescription *description) {
  uint64_t id = read_unsigned(&entry, 4);
  uint8_t version = read_byte(&entry);
  if (id != 0 || (version != 1 && version != 3)) return false;
  Reader letters = entry;
  while (read_byte(&entry)) continue;
  description->code_alignment = read_uleb(&entry);
  description->data_alignment = read_sleb(&entry);
  description->return_register = version == 1 ? read_byte(&entry) : read_uleb(&entry);
  if (!read_augmentation(letters, &entry, description)) return false;
  description->common_instructions = entry;
  return !entry.failed;
}

bool eh_frame_find(const Object *object, uintptr_t address, FrameDescription *description) {
  *description = (FrameDescription){0};
  Reader entry = entry_at(object, search_table(object, address));
  uintptr_t link = (uintptr_t)entry.at;
  uint64_t distance = read_unsigned(&entry, 4);
  if (!distance || !read_common_entry(entry_at(object, link - distance), description)) return false;
  description->start = eh_frame_read_address(&entry, description->address_encoding);
  uint64_t size = read_value(&entry, description->address_encoding);
  if (description->has_augmentation_data) read_block(&entry, read_uleb(&entry));
  description->instructions = entry;
  return !entry.failed && address - description->start < size;
}
