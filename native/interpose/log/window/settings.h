// Calls that set something, kept with what they changed until a later one sets it again.
#pragma once

#include "log/window/taken.h"

// Keeps the record with `whole`, until another has the same key.
void keep_setting(Taken *taken, Resource *whole, uint64_t key, bool replaces);

uint64_t function_key(const Taken *taken);

// A call that names nothing sets something of its thread's. One that names a context, of the current context's.
void take_setting(Taken *taken);
