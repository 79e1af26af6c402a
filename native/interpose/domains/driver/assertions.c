#include "domains/driver/assertions.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/compiler.h"
#include "base/loader.h"
#include "base/lock.h"
#include "base/system.h"
#include "domains/driver/version.h"
#include "log/definitions.h"

// The driver prints a line piece by piece. These need the recorder lock.
static char line[8192];
static size_t length;
static _Atomic bool is_kept;

static void note_piece(const char *format, va_list arguments) {
  PRESERVE_ERRNO;
  recorder_lock();
  vsnprintf(line + length, sizeof line - length, format, arguments);
  length += strlen(line + length);
  if (length == sizeof line - 1 || strchr(line, '\n')) {
    if (!is_kept && strstr(line, "] Assertion `")) {
      define_property("device.assertion", line);
      is_kept = true;
    }
    length = 0;
  }
  recorder_unlock();
}

static int print(FILE *file, const char *format, va_list arguments) {
  if (file == stderr && !is_kept) {
    va_list copy;
    va_copy(copy, arguments);
    note_piece(format, copy);
    va_end(copy);
  }
  return vfprintf(file, format, arguments);
}

static void replace(Import import, void *driver) {
  if (strcmp(import.name, "vfprintf") == 0) object_store(driver, import.slot, print);
}

void listen_for_assertions(void) {
  Object driver;
  if (!loaded_library(DRIVER_SONAME, &driver)) return;
  LoadedModule module = object_module(&driver);
  elf_each_import(&module, replace, &driver);
}
