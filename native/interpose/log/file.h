// The raw file of this process image. docs/trace-format.md gives the layout.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"
#include "log/clock.h"
#include "trace_format.h"

// Bits of the header, in the order of lossCauses in src/trace/raw/layout.ts.
typedef enum { LOSS_SIZE_CAP = 1, LOSS_DISK_FULL = 2, LOSS_IO = 4, LOSS_MEMORY = 8, LOSS_DISK_LOW = 16 } LossCause;

extern INTERNAL _Atomic bool file_stopped;

// The first loss stops all logging for good, so no record can use an id whose definition was lost.
static inline bool file_has_stopped(void) { return atomic_load_explicit(&file_stopped, memory_order_relaxed); }
void file_stop(LossCause reason);

// Counts a call that could not be logged.
void file_count_lost_call(void);

enum { FILE_PAGE_SIZE = 4096 };

// Creates the file under a hidden name, once the clock has started. It can then be written to, and is either published
// as `name` or discarded, which stops logging. These need the recorder lock, and the first two set errno.
bool file_create(const char *directory, const char *name);
bool file_publish(void);
void file_discard(void);

bool file_exists(void);
uint64_t file_length(void);

// Whether this very process has a file. The child of a vfork shares our memory but has none.
bool file_is_ours(void);

typedef struct {
  void *memory;
  uint64_t offset;
  size_t size;
  bool mapped;  // otherwise `memory` is a copy, and changes need file_write
} FileRegion;

// Adds `wanted` zeroed bytes to the file, or near its size limit or a full disk at least `needed`; both are whole
// pages. Stops logging if it cannot.
bool file_append(size_t needed, size_t wanted, FileRegion *region);

// Brings a region that the file already has into memory. Stops logging if it cannot.
bool file_load(FileRegion *region);

// Makes a cut's checkpoint the valid one.
void file_store_cut(uint32_t serial);

// How far one stream has got: see StreamReading in trace.proto. All but the handle are ticks, or 0.
typedef struct {
  uint64_t stream, passed, next, since;
} StreamReading;

// Replaces one of the header's MAX_STREAM_READINGS, and says that a fault has made them final. These need the recorder
// lock.
void file_store_stream_reading(size_t place, StreamReading reading);
void file_store_readings_end(uint64_t ticks);

// Tells readers that ids need not be dense.
void file_note_epoch(void);

// These are safe in a signal handler.
void file_write(const void *bytes, size_t size, uint64_t offset);
bool file_is_mapped(void);
void file_store_clock_reading(ClockReading reading);
void file_store_exit(uint64_t ticks, int status);
void file_store_signal(const char *name);
void file_store_exec_time(uint64_t ticks);
