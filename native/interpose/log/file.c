#include "log/file.h"

#include <string.h>
#include <unistd.h>

#include "base/fork.h"
#include "base/lock.h"
#include "base/memory.h"
#include "log/options.h"
#include "log/storage.h"
#include "trace_format.h"

typedef struct {
  char magic[8];
  uint32_t version;
  _Atomic uint32_t loss;
  _Atomic uint64_t lost_calls;
  _Atomic uint64_t first_loss;
  _Atomic uint64_t exit_time;
  _Atomic uint64_t exec_time;
  _Atomic uint32_t valid_reading;
  _Atomic uint32_t exit_code;  // plus 1; 0 if unknown
  uint64_t allocated_size;
  ClockReading first_reading;
  ClockReading latest_readings[2];
  _Atomic uint32_t noted_kind;
  uint64_t noted_time;
  char noted_signal[16];
  _Atomic uint32_t cut;
  uint32_t has_window;
  _Atomic uint32_t has_epochs;
  _Alignas(READINGS_OFFSET) _Atomic uint64_t readings_end;
  struct {
    _Atomic uint64_t stream, passed, next, since;
  } stream_readings[MAX_STREAM_READINGS];
} FileHeader;

_Static_assert(offsetof(FileHeader, cut) == 168, "docs/trace-format.md gives the layout");
_Static_assert(sizeof(FileHeader) <= FILE_PAGE_SIZE, "the readings must fit");

_Atomic bool file_stopped;

static FileHeader *_Atomic header;
static bool header_is_mapped;
static _Atomic pid_t owner;
static _Atomic uint64_t file_size;

static void header_changed(const void *field, size_t size) {
  if (header_is_mapped) return;
  PRESERVE_ERRNO;
  storage_write(field, size, (uint64_t)((const char *)field - (const char *)header));
}

#define STORE(field, value)                               \
  do {                                                    \
    header->field = (value);                              \
    header_changed(&header->field, sizeof header->field); \
  } while (0)

void file_stop(LossCause reason) {
  if (!header) return;
  if (!atomic_exchange(&file_stopped, true)) STORE(first_loss, clock_ticks());
  header->loss |= reason;
  header_changed(&header->loss, sizeof header->loss);
}

static void stop_for_errno(void) {
  file_stop(errno == ENOSPC || errno == EDQUOT || errno == EFBIG ? LOSS_DISK_FULL : LOSS_IO);
}

void file_count_lost_call(void) {
  if (!header) return;
  // Without a mapping, the count reaches the file with the next clock reading.
  if (header->lost_calls++ == 0) header_changed(&header->lost_calls, sizeof header->lost_calls);
}

bool file_is_mapped(void) { return header_is_mapped; }

void file_store_clock_reading(ClockReading reading) {
  if (!header) return;
  uint32_t spare = !header->valid_reading;
  STORE(latest_readings[spare], reading);
  STORE(valid_reading, spare);
  header_changed(&header->lost_calls, sizeof header->lost_calls);
}

void file_store_exit(uint64_t ticks, int status) {
  STORE(noted_kind, 0);
  STORE(exit_code, (uint8_t)status + 1u);
  STORE(exit_time, ticks);
}

void file_store_signal(const char *name) {
  enum { NOTED_SIGNAL = 1 };
  memcpy(header->noted_signal, name, strnlen(name, sizeof header->noted_signal - 1));
  header_changed(header->noted_signal, sizeof header->noted_signal);
  STORE(noted_kind, NOTED_SIGNAL);
}

void file_store_exec_time(uint64_t ticks) { STORE(exec_time, ticks); }

void file_store_cut(uint32_t serial) {
  header->cut = serial;
  if (!header_is_mapped) file_write(&serial, sizeof serial, offsetof(FileHeader, cut));
}

// A kill between any two of these stores leaves a reading that is true, though it may say less.
void file_store_stream_reading(size_t place, StreamReading reading) {
  if (!header) return;
  __auto_type stored = &header->stream_readings[place];
  stored->since = reading.since;
  stored->next = reading.next;
  stored->passed = reading.passed;
  stored->stream = reading.stream;
  header_changed(stored, sizeof *stored);
}

void file_store_readings_end(uint64_t ticks) {
  if (header) STORE(readings_end, ticks);
}

void file_note_epoch(void) { STORE(has_epochs, true); }

void file_write(const void *bytes, size_t size, uint64_t offset) {
  PRESERVE_ERRNO;
  if (!storage_write(bytes, size, offset)) stop_for_errno();
}

uint64_t file_length(void) { return file_size; }

bool file_exists(void) { return header != NULL; }

bool file_is_ours(void) { return owner && owner == getpid(); }

// Other threads and processes look at the same free space at the same time, so each takes only a small part of it.
static bool leave_room(size_t needed, size_t *wanted) {
  enum { WRITERS_AT_ONCE = 256 };
  uint64_t room = storage_spare_room(file_size);
  uint64_t share = room / WRITERS_AT_ONCE & -(uint64_t)FILE_PAGE_SIZE;
  if (*wanted > share) *wanted = share > needed ? share : needed;
  if (needed > room) file_stop(LOSS_DISK_LOW);
  return needed <= room;
}

static bool claim_range(size_t needed, size_t wanted, FileRegion *region) {
  uint64_t system_limit = storage_size_limit();
  uint64_t limit = (options.max_size < system_limit ? options.max_size : system_limit) & -(uint64_t)FILE_PAGE_SIZE;
  recorder_lock();
  bool fits = file_size + needed <= limit;
  if (fits) {
    region->offset = file_size;
    region->size = file_size + wanted <= limit ? wanted : limit - file_size;
    file_size += region->size;
  }
  recorder_unlock();
  if (!fits) file_stop(options.max_size < system_limit ? LOSS_SIZE_CAP : LOSS_DISK_FULL);
  return fits;
}

static bool map_region(FileRegion *region) {
  region->memory = storage_map(region->offset, region->size);
  region->mapped = region->memory != NULL;
  if (!region->mapped) region->memory = memory_map(region->size);
  return region->memory != NULL;
}

bool file_load(FileRegion *region) {
  PRESERVE_ERRNO;
  if (!map_region(region)) {
    file_stop(LOSS_MEMORY);
    return false;
  }
  if (region->mapped || storage_read(region->memory, region->size, region->offset)) return true;
  memory_unmap(region->memory, region->size);
  file_stop(LOSS_IO);
  return false;
}

// Lets readers tell a file that was cut at a chunk's boundary from a whole one.
static void note_allocated(uint64_t end) {
  recorder_lock();
  if (end > header->allocated_size) STORE(allocated_size, end);
  recorder_unlock();
}

bool file_append(size_t needed, size_t wanted, FileRegion *region) {
  PRESERVE_ERRNO;
  if (!header || file_has_stopped() || !leave_room(needed, &wanted) || !claim_range(needed, wanted, region))
    return false;
  if (!storage_allocate(region->offset, region->size)) {
    stop_for_errno();
    return false;
  }
  note_allocated(region->offset + region->size);
  if (map_region(region)) return true;
  file_stop(LOSS_MEMORY);
  return false;
}

static bool create_header(void) {
  FileRegion region = {.offset = 0, .size = FILE_PAGE_SIZE};
  errno = EFBIG;
  if (storage_size_limit() < region.size || !storage_allocate(0, region.size) || !map_region(&region)) return false;
  FileHeader *created = region.memory;
  memcpy(created->magic, RAW_MAGIC, sizeof created->magic);
  created->version = FORMAT_VERSION;
  created->has_window = options.keep_size || options.keep_ns;
  created->first_reading = clock_first_reading;
  created->latest_readings[0] = clock_read();
  if (!region.mapped && !storage_write(created, sizeof *created, 0)) return false;
  header_is_mapped = region.mapped;
  file_size = region.size;
  header = created;
  return true;
}

bool file_create(const char *directory, const char *name) { return storage_create(directory, name) && create_header(); }

bool file_publish(void) {
  if (!storage_publish()) return false;
  owner = getpid();
  return true;
}

void file_discard(void) {
  storage_discard();
  header = NULL;
  file_stopped = true;
}

static void forget_file(void) {
  header = NULL;
  owner = 0;
  file_stopped = false;
}
RESET_AFTER_FORK(forget_file);
