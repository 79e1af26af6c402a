// Logs ranges and thread names as Marks, or leaves them pending while there is no file.
#pragma once

#include <stdint.h>

void range_push(uint32_t domain, const char *name);
void range_pop(uint32_t domain);
void range_start(uint64_t id, const char *name);
void range_end(uint64_t id);
void name_thread(uint32_t tid, const char *name);
