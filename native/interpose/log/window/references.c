#include "log/window/references.h"

#include "log/window/settings.h"

void add_hold(Resource *whole, Kept *made) {
  Resource *hold = whole ? resource_create(SPACE_HOLD, made) : NULL;
  if (hold) resource_add_part(whole, hold);
}

Kept *drop_hold(Resource *whole, const Kept *release) {
  Resource **latest = NULL, **alike = NULL, **chosen = NULL;
  for (Resource **link = &whole->parts; *link && !chosen; link = &(*link)->next_part) {
    if ((*link)->space != SPACE_HOLD) continue;
    chosen = alike;
    if (!latest) latest = link;
    if (!alike && (*link)->made->by_runtime == release->by_runtime) alike = link;
  }
  if (!chosen) chosen = latest;
  if (!chosen) return NULL;
  Kept *made = (*chosen)->made;
  *chosen = (*chosen)->next_part;
  return made;
}

static bool has_hold(const Resource *whole) {
  const Resource *part = whole->parts;
  while (part && part->space != SPACE_HOLD) part = part->next_part;
  return part;
}

void take_retain(Taken *taken) {
  Resource *device = device_of(taken);
  if (!device) return;
  add_hold(device, taken->kept);
  Resource **primary = &device->displaced[0];
  if (taken->keeping->life == LIFE_BEGINS) {
    // It has made a context of its own, which lives on the primary one.
    Resource *made = taken->kept->subject;
    if (made) made->owners[0] = *primary && !resource_is_dead(*primary) ? *primary : NULL;
    if (made) made->owners[1] = device;
  } else if (!*primary || resource_is_dead(*primary)) {
    *primary = taken->kept->subject =
        add_resource(SPACE_CONTEXT, value_of(taken, taken->keeping->subject), 1, taken->kept);
  }
}

void take_release(Taken *taken, Resource *device) {
  if (!device) return;
  Kept *made = drop_hold(device, taken->kept);
  if (!made) return;
  kept_pair(made, taken->kept);
  if (made->by_runtime != taken->kept->by_runtime) keep_setting(taken, device, made->by_runtime, true);
  if (!has_hold(device)) end_resource(device->displaced[0], taken->kept);
}

void take_reset(Taken *taken) {
  Resource *device = device_of(taken);
  if (!device) return;
  end_resource(device->displaced[0], taken->kept);
  for (Resource **link = &device->parts; *link && taken->kept->by_runtime;) {
    if ((*link)->space == SPACE_HOLD && (*link)->made->by_runtime) {
      (*link)->made->partner = taken->kept;
      *link = (*link)->next_part;
    } else {
      link = &(*link)->next_part;
    }
  }
}
