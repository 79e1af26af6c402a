// The few facts that a trace takes from the program's environment.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Fails if no launcher gave this process a rank.
bool environment_rank(uint32_t *rank);

// Defines a property for each listed variable that is set.
void environment_define(void);
