// A library that is opened with RTLD_DEEPBIND finds its own dependencies before the recorder. This leads what it has
// imported from them through the recorder after all, to the very functions that the loader chose.
#pragma once

#include <link.h>
#include <stdbool.h>

#include "base/objects.h"

// `opened` is the library that was named to dlopen, and `object` that or one that it brought in. Both must be
// relocated. Fails if one of the object's imports could not be changed.
bool rebind(const Object *object, struct link_map *opened);
