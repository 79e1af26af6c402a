#pragma once

#include "resolve/entry_point.h"

enum { VERSION_NAME_SIZE = 24 };

// The ELF version of the entry point's symbol, or NULL for the driver, which has none.
const char *entry_version(const EntryPoint *entry, char buffer[VERSION_NAME_SIZE]);
