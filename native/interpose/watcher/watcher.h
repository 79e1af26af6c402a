// The recorder's one thread, for what must reach the trace while the program's threads are elsewhere. It takes no
// signal and sends none, and never keeps a process alive.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Runs on the watcher, which has no Thread, and so must make no logged call. Returns the nanoseconds until it is due
// again.
typedef uint64_t (*Tick)(void);

// Has `tick` run from now on, and starts the thread if this is the first. Adding one twice changes nothing, and the
// child of a fork has none. Fails if the thread cannot be started. That calls malloc, so this is not for a signal
// handler, nor for a caller that holds the recorder lock.
bool watcher_add(Tick tick);
