// The few facts that a trace takes from the program's environment.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Fails if no launcher gave this process a rank.
bool environment_rank(uint32_t *rank);

// Whether it is one of several ranks.
bool environment_has_peers(void);

void environment_each_launch_variable(void (*visit)(int fd, const char *name, const char *value), int fd);

// Defines a property for each listed variable that is set.
void environment_define(void);
