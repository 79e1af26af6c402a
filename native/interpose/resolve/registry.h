// Finding the entry point that a name or a pointer stands for.
#pragma once

#include "base/elf.h"
#include "resolve/entry_point.h"

enum { MAX_UNKNOWN_ENTRY_POINTS = 512 };

// cuGetProcAddress and cuGetProcAddress_v2.
extern INTERNAL EntryPoint resolver_entry_points[2];

// Whether we export a driver wrapper with this name.
bool registry_exports(const char *symbol);

// The entry point that `module` exports as `symbol`, or NULL if that is no CUDA function.
EntryPoint *registry_by_symbol(const char *symbol, const LoadedModule *module);

// The entry point behind the pointer that cuGetProcAddress returned for these arguments.
EntryPoint *registry_by_query(const char *name, int version, bool per_thread_stream, void *function);

void registry_for_each(void (*visit)(EntryPoint *));
