#include "stacks/modules.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/system.h"
#include "base/wire.h"
#include "stacks/intern.h"
#include "trace_format.h"

enum { MAX_LINE = PATH_MAX + 256 };

// /proc/self/maps, a line at a time. Guarded by the recorder lock.
static struct {
  int file;
  size_t next;
  size_t size;
  char buffer[16384];
  char line[MAX_LINE];
} maps;

static bool read_line(void) {
  for (size_t length = 0;;) {
    if (maps.next == maps.size) {
      long size = TEMP_FAILURE_RETRY(syscall(SYS_read, maps.file, maps.buffer, sizeof maps.buffer));
      if (size <= 0) return false;
      maps.next = 0;
      maps.size = (size_t)size;
    }
    char next = maps.buffer[maps.next++];
    maps.line[length] = next == '\n' ? '\0' : next;
    if (next == '\n') return true;
    if (length < MAX_LINE - 1) length++;
  }
}

static uintptr_t parse_hex(const char *digits) {
  uintptr_t value = 0;
  for (; *digits > '-'; digits++) value = value * 16 + (uintptr_t)(*digits - (*digits >= 'a' ? 'a' - 10 : '0'));
  return value;
}

static bool line_covers(uintptr_t address) {
  const char *dash = strchr(maps.line, '-');
  return dash && parse_hex(maps.line) <= address && address < parse_hex(dash + 1);
}

static const char *path_in_line(void) {
  static const char deleted[] = " (deleted)";
  char *path = strchr(maps.line, '/');
  if (!path) return NULL;
  size_t length = strlen(path);
  size_t suffix = strlen(deleted);
  if (length > suffix && strcmp(path + length - suffix, deleted) == 0) path[length - suffix] = '\0';
  return path;
}

static const char *file_mapped_at(uintptr_t address) {
  maps.file = system_open("/proc/self/maps", O_RDONLY);
  if (maps.file < 0) return NULL;
  maps.next = maps.size = 0;
  bool found = false;
  while (!found && read_line()) found = line_covers(address);
  system_close(maps.file);
  return found ? path_in_line() : NULL;
}

// The loader's name may be a link, or relative to a directory that the program has since left, so the kernel's is best.
static const char *path_of(const Object *object) {
  const char *path = file_mapped_at((uintptr_t)object_segment(object, PT_LOAD).start);
  if (!path) path = *object->name ? object->name : (const char *)getauxval(AT_EXECFN);
  return path ? path : "";
}

static uint8_t *write_module(uint8_t *at, const void *object) {
  const char *path = path_of(object);
  Bytes build_id = object_build_id(object);
  at = wire_bytes(at, MODULE_FIELD_PATH, path, strnlen(path, MAX_LINE));
  return build_id.size ? wire_bytes(at, MODULE_FIELD_BUILD_ID, build_id.start, build_id.size) : at;
}

uint32_t module_intern(const Object *object) {
  Bytes build_id = object_build_id(object);
  uint64_t hash =
      hash_bytes(hash_bytes(object->bias, object->name, strlen(object->name)), build_id.start, build_id.size);
  uint32_t id = intern_find(DEFINITIONS_FIELD_MODULE, hash);
  return id ? id
            : intern_define(DEFINITIONS_FIELD_MODULE, hash, 2 * WIRE_MAX_FIELD + MAX_LINE + build_id.size, write_module,
                            object);
}
