// Writes what a cut keeps to chunks of its own. They count only once the file's header names their cut.
#pragma once

#include "log/chunk.h"

typedef struct {
  uint32_t serial;
  uint64_t time;
  uint64_t held_from, held_to;  // an earlier span that is kept whole; 0 without one
  bool is_forced;               // by the cap on the file's size
} Cut;

typedef struct {
  Chunk *chunks;  // linked by `later`
  uint64_t size;
} Checkpoint;

// Stops all logging if it fails.
Checkpoint checkpoint_write(const Cut *cut);
