// The raw file of this process image. docs/trace-format.md gives the layout.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"

typedef enum { LOSS_SIZE_CAP = 1, LOSS_DISK_FULL = 2, LOSS_IO = 4, LOSS_MEMORY = 8 } LossKind;

extern INTERNAL _Atomic bool file_stopped;

// The first loss stops all logging for good, so no record can use an id whose definition was lost.
static inline bool file_has_stopped(void) { return atomic_load_explicit(&file_stopped, memory_order_relaxed); }
void file_stop(LossKind reason);

// Counts a call that could not be logged.
void file_count_lost_call(void);
