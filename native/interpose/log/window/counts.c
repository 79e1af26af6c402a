#include "log/window/counts.h"

#include "base/hash.h"
#include "log/window/settings.h"

bool has_counts(const Taken *taken) {
  WireReader items = taken->contents.items;
  return !taken->keeping->column_count || wire_has_more(&items);
}

// The call that made the communicator may have returned before it had a handle.
static void keep_latest(Taken *taken, Space space, uint64_t handle, uint64_t channel) {
  keep_setting(taken, obtain_resource(space, handle), hash_pair(function_key(taken), channel), true);
}

void take_counts(Taken *taken) {
  const Keeping *keeping = taken->keeping;
  if (!keeping->column_count) {
    uint8_t param = first_input(taken, SPACE_OTHER, UINT8_MAX);
    return keep_latest(taken, keeping->spaces[param], value_of(taken, param), value_of(taken, keeping->peer));
  }
  for (WireReader items = taken->contents.items; wire_has_more(&items); wire_read_varint(&items)) {
    uint64_t handle = wire_read_varint(&items);
    keep_latest(taken, keeping->spaces[param_count(taken)], handle, wire_read_varint(&items));
  }
}
