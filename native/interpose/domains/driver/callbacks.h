// Host callbacks. The driver is given a relay in place of the program's function, so that the trace shows when it ran
// and which calls it made. A relay is bound to its function for good and passes the user's data through, so a callback
// allocates nothing and can run any number of times, as a graph's host node does.
#pragma once

#include "calls/hook.h"

void watch_callback(HOOK, uint64_t *function);
void watch_host_node(HOOK, uint64_t *params, uint64_t function);
void watch_generic_node(HOOK, uint64_t *params, uint64_t function);
void restore_host_node(HOOK, uint64_t params);
void restore_generic_node(HOOK, uint64_t params, uint64_t function);
