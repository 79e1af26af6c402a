// A module's full symbol table, which names what it does not export. It is not loaded, so it is read from the file.
#pragma once

#include <stdbool.h>

#include "base/objects.h"

// Visits each function whose name begins with `prefix`, until `accepts` takes one. NULL if it takes none, or the file
// is stripped, unreadable or no longer the one that was loaded.
void *symbol_table_search(const Object *object, const char *prefix,
                          bool (*accepts)(const char *name, void *function, void *context), void *context);
