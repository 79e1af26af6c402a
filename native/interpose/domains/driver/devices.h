// The trace's description of the driver's API version and of the devices.
#pragma once

#include <stdbool.h>

#include "calls/hook.h"

// Whether a cuInit has succeeded in this process.
bool driver_is_initialised(void);

void begin_init(HOOK);
void describe_devices(HOOK);
