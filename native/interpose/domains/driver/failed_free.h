// What the address given to a failed free really is, according to the kernel and to the driver.
#pragma once

#include "calls/hook.h"

void explain_failed_free(HOOK, uint64_t address);
