#pragma once

#include <stdint.h>

#include "base/objects.h"

// The Module.id of an object, defined on first use; 0 once logging has stopped.
uint32_t module_intern(const Object *object);
