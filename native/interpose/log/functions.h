// Function ids, which entry_id hands out in order of first use.
#pragma once

#include <stddef.h>

// Every id is below this.
size_t function_id_limit(void);
