// Each thread's stack of contexts. An entry's `made` put it on the stack, and its `ended` is the latest call that
// replaced its handle.
#pragma once

#include "log/window/taken.h"

void push_context(Taken *taken, uint64_t handle);
void pop_context(Taken *taken);
void switch_context(Taken *taken, uint64_t handle);
uint64_t context_named(const Taken *taken);
bool switches_nothing(const Taken *taken);
