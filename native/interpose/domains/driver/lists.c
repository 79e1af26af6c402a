#include "domains/driver/lists.h"

#include <string.h>

#include "base/pointers.h"
#include "base/readable.h"
#include "base/wire.h"
#include "calls/record.h"

// A record must fit a chunk. A longer list is cut short, as is one that runs into memory that cannot be read, which a
// reader can tell from the call's own count.
enum { MAX_LIST_BYTES = MAX_RECORD_SIZE - 4096 };

// CUmemAccessDesc
typedef struct {
  int32_t location_type;
  int32_t location_id;
  uint32_t flags;
} Access;

// CUstreamBatchMemOpParams
typedef struct {
  uint32_t operation;
  uint64_t address;
  uint64_t reduction_address;
  uint64_t rest[3];
} MemoryOperation;

enum { OPERATION_FLUSH_REMOTE_WRITES = 3, OPERATION_BARRIER = 6, OPERATION_ATOMIC_REDUCTION = 8 };

// CUmemcpyAttributes
typedef struct {
  uint32_t source_order;
  uint32_t rest[5];
} CopyAttributes;

// The arrays of a batch of copies. Each attribute holds from its first row to the next one's.
typedef struct {
  const uint64_t *columns[3];
  const CopyAttributes *attributes;
  const uint64_t *first_rows;
  uint64_t attribute_count;
} Batch;

// CUlaunchAttribute
typedef struct {
  uint32_t id;
  union {
    uint64_t event;
    uint32_t mode;
    uint8_t bytes[64];
  };
} LaunchAttribute;

enum {
  ATTRIBUTE_PROGRAMMATIC_SERIALIZATION = 6,
  ATTRIBUTE_PROGRAMMATIC_EVENT = 7,
  ATTRIBUTE_LAUNCH_COMPLETION_EVENT = 12,
  ATTRIBUTE_SHARED_MEMORY_MODE = 18
};
enum { MAX_LAUNCH_ATTRIBUTES = 64 };

// CUmemcpy3DOperand
typedef struct {
  uint32_t type;
  uint64_t address_or_array;
  uint64_t row_length;
  uint64_t layer_height;
  uint64_t rest;
} Operand;

enum { OPERAND_POINTER = 1, OPERAND_ARRAY = 2 };

// CUDA_MEMCPY3D_BATCH_OP
typedef struct {
  Operand source;
  Operand destination;
  uint64_t width;
  uint64_t height;
  uint64_t depth;
  uint32_t source_order;
  uint32_t flags;
} Copy3D;

typedef uint8_t *(*WriteItems)(uint8_t *at, const Items *items);

typedef struct {
  WriteItems write;
  size_t columns;
  size_t element_size;
} ListType;

static Items list_of(ListType type, uint64_t count, const uint64_t *arrays, size_t array_count) {
  size_t row_bytes = type.columns * WIRE_MAX_VARINT;
  if (count > MAX_LIST_BYTES / row_bytes) count = MAX_LIST_BYTES / row_bytes;
  Items items = {.write = type.write};
  for (size_t i = 0; i < array_count; i++) {
    count = readable_size(arrays[i], count * type.element_size) / type.element_size;
    items.source[i] = pointer_to(arrays[i]);
  }
  items.count = count;
  items.most_bytes = count * row_bytes;
  return count ? items : (Items){0};
}

// Each source is an array of words, and one column.
static uint8_t *write_columns(uint8_t *at, const Items *items) {
  for (size_t row = 0; row < items->count; row++) {
    for (size_t column = 0; column < COUNT_OF(items->source) && items->source[column]; column++) {
      at = wire_varint(at, ((const uint64_t *)items->source[column])[row]);
    }
  }
  return at;
}

static uint8_t *write_copies(uint8_t *at, const Items *items) {
  const Batch *batch = items->source[0];
  uint32_t order = 0;
  for (size_t row = 0, next = 0; row < items->count; row++) {
    if (next < batch->attribute_count && batch->first_rows[next] <= row) order = batch->attributes[next++].source_order;
    for (size_t column = 0; column < COUNT_OF(batch->columns); column++)
      at = wire_varint(at, batch->columns[column][row]);
    at = wire_varint(at, order);
  }
  return at;
}

void list_copies(HOOK, uint64_t destinations, uint64_t sources, uint64_t sizes, uint64_t count, uint64_t attributes,
                 uint64_t first_rows, uint64_t attribute_count) {
  call->items =
      list_of((ListType){write_copies, 4, sizeof(uint64_t)}, count, (uint64_t[]){destinations, sources, sizes}, 3);
  if (attribute_count > call->items.count) attribute_count = call->items.count;
  if (!is_readable(attributes, attribute_count * sizeof(CopyAttributes)) ||
      !is_readable(first_rows, attribute_count * sizeof(uint64_t)))
    attribute_count = 0;
  Batch batch = {{pointer_to(destinations), pointer_to(sources), pointer_to(sizes)},
                 pointer_to(attributes),
                 pointer_to(first_rows),
                 attribute_count};
  call->items.source[0] = memcpy(call->replacement, &batch, sizeof batch);
}

void list_ranges(HOOK, uint64_t addresses, uint64_t sizes, uint64_t count) {
  call->items = list_of((ListType){write_columns, 2, sizeof(uint64_t)}, count, (uint64_t[]){addresses, sizes}, 2);
}

static uint8_t *write_access(uint8_t *at, const Items *items) {
  const Access *list = items->source[0];
  for (const Access *access = list; access < list + items->count; access++) {
    at = wire_varint(at, (uint64_t)access->location_type);
    at = wire_varint(at, (uint64_t)access->location_id);
    at = wire_varint(at, access->flags);
  }
  return at;
}

void list_access(HOOK, uint64_t descriptors, uint64_t count) {
  call->items = list_of((ListType){write_access, 3, sizeof(Access)}, count, &descriptors, 1);
}

static uint8_t *write_memory_operations(uint8_t *at, const Items *items) {
  const MemoryOperation *list = items->source[0];
  for (const MemoryOperation *each = list; each < list + items->count; each++) {
    bool has_address = each->operation != OPERATION_FLUSH_REMOTE_WRITES && each->operation != OPERATION_BARRIER;
    uint64_t address = each->operation == OPERATION_ATOMIC_REDUCTION ? each->reduction_address : each->address;
    at = wire_varint(wire_varint(at, each->operation), has_address ? address : 0);
  }
  return at;
}

void list_memory_operations(HOOK, uint64_t operations, uint64_t count) {
  call->items = list_of((ListType){write_memory_operations, 2, sizeof(MemoryOperation)}, count, &operations, 1);
}

static uint64_t operand_of_type(const Operand *operand, uint32_t type) {
  return operand->type == type ? operand->address_or_array : 0;
}

// From the first byte touched to the last. Beside an array the extent is in its elements, so this is a lower bound.
static uint64_t span_of(const Copy3D *copy, const Operand *operand) {
  if (operand->type != OPERAND_POINTER || !copy->width || !copy->height || !copy->depth) return 0;
  uint64_t row = operand->row_length ? operand->row_length : copy->width;
  uint64_t layer = operand->layer_height ? operand->layer_height : copy->height;
  return ((copy->depth - 1) * layer + copy->height - 1) * row + copy->width;
}

static uint8_t *write_3d_copies(uint8_t *at, const Items *items) {
  const Copy3D *list = items->source[0];
  for (const Copy3D *copy = list; copy < list + items->count; copy++) {
    at = wire_varint(at, operand_of_type(&copy->destination, OPERAND_POINTER));
    at = wire_varint(at, operand_of_type(&copy->source, OPERAND_POINTER));
    at = wire_varint(at, copy->width * copy->height * copy->depth);
    at = wire_varint(at, span_of(copy, &copy->destination));
    at = wire_varint(at, span_of(copy, &copy->source));
    at = wire_varint(at, operand_of_type(&copy->destination, OPERAND_ARRAY));
    at = wire_varint(at, operand_of_type(&copy->source, OPERAND_ARRAY));
    at = wire_varint(at, copy->source_order);
  }
  return at;
}

void list_3d_copies(HOOK, uint64_t operations, uint64_t count) {
  call->items = list_of((ListType){write_3d_copies, 8, sizeof(Copy3D)}, count, &operations, 1);
}

void expect_handles(HOOK, uint64_t handles, const uint64_t *capacity) {
  if (!is_followable(handles) || !is_readable(*capacity, sizeof(uint64_t))) return;
  call->addendum_room =
      list_of((ListType){write_columns, 1, sizeof(uint64_t)}, *(uint64_t *)pointer_to(*capacity), &handles, 1)
          .most_bytes;
}

void list_handles(HOOK, uint64_t handles, uint64_t count) {
  uint64_t capacity = call->addendum_room / WIRE_MAX_VARINT;
  Items items =
      list_of((ListType){write_columns, 1, sizeof(uint64_t)}, count < capacity ? count : capacity, &handles, 1);
  uint8_t *at = items.count ? addendum_begin(call, items.most_bytes + WIRE_MAX_FIELD) : NULL;
  if (at) addendum_commit(call, write_items(at, ADDENDUM_FIELD_ITEMS, &items));
}

void read_launch_attributes(HOOK, uint64_t attributes, uint64_t count, uint64_t *programmatic_event,
                            uint64_t *completion_event, uint64_t *shared_memory_mode) {
  if (!count || count > MAX_LAUNCH_ATTRIBUTES || !is_readable(attributes, count * sizeof(LaunchAttribute))) return;
  const LaunchAttribute *list = pointer_to(attributes);
  for (const LaunchAttribute *each = list; each < list + count; each++) {
    if (each->id == ATTRIBUTE_PROGRAMMATIC_EVENT) *programmatic_event = each->event;
    if (each->id == ATTRIBUTE_LAUNCH_COMPLETION_EVENT) *completion_event = each->event;
    if (each->id == ATTRIBUTE_SHARED_MEMORY_MODE) *shared_memory_mode = each->mode;
  }
}

Dependence read_dependence(uint64_t attributes, uint64_t count) {
  Dependence dependence = {0};
  if (!count) return dependence;
  if (count > MAX_LAUNCH_ATTRIBUTES || !is_readable(attributes, count * sizeof(LaunchAttribute)))
    return (Dependence){.on_predecessor = true};
  const LaunchAttribute *list = pointer_to(attributes);
  for (const LaunchAttribute *each = list; each < list + count; each++) {
    dependence.on_predecessor |= each->id == ATTRIBUTE_PROGRAMMATIC_SERIALIZATION && each->mode;
    dependence.records_event |= each->id == ATTRIBUTE_PROGRAMMATIC_EVENT;
  }
  return dependence;
}

// The array is the driver's own. Only a switch has more than two bodies.
void read_bodies(HOOK, uint64_t graphs, uint64_t count, uint64_t *first, uint64_t *second) {
  if (!is_readable(graphs, (count > 1 ? 2 : 1) * sizeof(uint64_t))) return;
  const uint64_t *bodies = pointer_to(graphs);
  if (count > 0) *first = bodies[0];
  if (count > 1) *second = bodies[1];
}
