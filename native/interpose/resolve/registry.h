// Finding the entry point that a looked-up function stands for.
#pragma once

#include "base/elf.h"
#include "table/entry_point.h"

// The entry point that `module` exports as `symbol`, or NULL if that is none of the domain's functions.
EntryPoint *registry_by_symbol(Domain *domain, const char *symbol, const LoadedModule *module);

// An entry point that only counts calls, for a function that the table lacks. NULL, with a loss, if there are too many.
EntryPoint *registry_unknown(Domain *domain, const char *symbol);
