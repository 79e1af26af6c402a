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

static void note(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  note_piece(format, arguments);
  va_end(arguments);
}

static int print(FILE *file, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (file == stderr && !is_kept) note_piece(format, arguments);
  va_end(arguments);
  va_start(arguments, format);
  int result = vfprintf(file, format, arguments);
  va_end(arguments);
  return result;
}

static size_t put(const void *text, size_t size, size_t count, FILE *file) {
  if (file == stderr && !is_kept) note("%.*s", (int)(size * count), text);
  return fwrite(text, size, count, file);
}

static void replace(Import import, void *driver) {
  if (strcmp(import.name, "fprintf") == 0) object_store(driver, import.slot, print);
  if (strcmp(import.name, "fwrite") == 0) object_store(driver, import.slot, put);
}

void listen_for_assertions(void) {
  Object driver;
  if (!loaded_library(DRIVER_SONAME, &driver)) return;
  LoadedModule module = object_module(&driver);
  elf_each_import(&module, replace, &driver);
}
