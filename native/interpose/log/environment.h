// The few facts that a trace takes from the program's environment and from the system.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Fails if no launcher gave this process a rank.
bool environment_rank(uint32_t *rank);

// Defines a property for each listed variable that is set.
void environment_define(void);

// Defines the loaded driver's path and versions. Not under the recorder lock.
void environment_define_driver(void);
