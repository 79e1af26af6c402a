// Launches and kernel nodes: the kernel's name, and the pointers among its parameters.
//
// Only the driver knows a kernel's parameters. Asking before a launch could crash on a dead handle, or load the kernel
// and so move a wait out of the program's call. So the first launch is described after it has succeeded, in an
// addendum.
#pragma once

#include "calls/hook.h"

void name_function(HOOK, uint64_t function, const uint64_t *name);
void name_kernel(HOOK, uint64_t kernel, const uint64_t *name);
void name_function_of_kernel(HOOK, uint64_t function, uint64_t kernel);
void capture_kernel(HOOK, uint64_t function, uint64_t kernel, uint64_t params, uint64_t extra);
void learn_kernel(HOOK, uint64_t function, uint64_t kernel, uint64_t params, uint64_t extra);
