#include "log/window/settings.h"

#include "base/hash.h"

void keep_setting(Taken *taken, Resource *whole, uint64_t key, bool replaces) {
  if (!whole) return;
  key = hash_pair((uintptr_t)whole, key) >> 1;
  Resource *setting = resource_at(SPACE_SETTING, key);
  if (setting && !replaces) return;
  if (!setting && (setting = add_resource(SPACE_SETTING, key, 1, NULL))) {
    setting->owners[0] = whole;
    resource_add_part(whole, setting);
  }
  if (setting) setting->made = taken->kept;
}

uint64_t function_key(const Taken *taken) { return hash_pair((uintptr_t)taken->record->entry, 0); }

static uint64_t setting_key(const Taken *taken, bool with_objects) {
  uint64_t key = function_key(taken);
  for (size_t i = 0; i < param_count(taken); i++) {
    uint8_t space = taken->keeping->spaces[i];
    bool is_object = space == SPACE_NODE || space == SPACE_CONTEXT;
    if (is_input(taken, i) && (space == SPACE_CHOICE || space == SPACE_DEVICE || (with_objects && is_object)))
      key = hash_pair(key, taken->contents.values[i]);
  }
  return key;
}

static void set_in_range(Taken *taken, uint64_t from, uint64_t to) {
  WireReader items = taken->contents.items;
  uint64_t key = hash_bytes(function_key(taken), items.at, (size_t)(items.end - items.at));
  for (Resource *each; from < to && (each = resource_in(SPACE_MEMORY, from, to)); from = each->to)
    keep_setting(taken, each, key, true);
}

void take_setting(Taken *taken) {
  uint8_t param = first_input(taken, SPACE_NODE, UINT8_MAX);
  if (param == NO_PARAM) return keep_setting(taken, taken->thread, function_key(taken), true);
  uint8_t space = taken->keeping->spaces[param];
  uint64_t handle = value_of(taken, param);
  if (space == SPACE_MEMORY && size_of(taken)) return set_in_range(taken, handle, handle + size_of(taken));
  Resource *whole = live_at(space, space == SPACE_CONTEXT ? taken->contents.context : handle);
  if (whole && space == SPACE_NODE) whole = whole->owners[0];
  keep_setting(taken, whole ? whole : obtain_resource(SPACE_PROCESS, 0), setting_key(taken, whole), true);
}
