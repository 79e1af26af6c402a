// Python packages bring renamed copies of the runtime, and a copy knows only the kernels that were registered with it.
// So where no runtime is in the global scope, each linked call goes to the copy that its caller was linked with.
#pragma once

#include "table/entry_point.h"

bool runtime_is_local(const EntryPoint *entry);
void *runtime_function_for(const EntryPoint *entry, const void *caller);
