#include "domains/driver/version.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/compiler.h"
#include "base/loader.h"
#include "base/lock.h"
#include "base/spare_stack.h"
#include "base/system.h"
#include "log/definitions.h"

enum { NOTICE_REACH = 4 << 20 };

// Defines the first version, such as 580.178.04 or 550.67, that follows a space or a dot in `text`.
static bool define_version(const char *key, const char *text) {
  for (const char *at = text; *at; at++) {
    size_t digits = strspn(at, "0123456789");
    if (digits < 3 || at[digits] != '.' || (at > text && at[-1] != ' ' && at[-1] != '.')) continue;
    char version[32];
    snprintf(version, sizeof version, "%.*s", (int)strspn(at, "0123456789."), at);
    define_property(key, version);
    return true;
  }
  return false;
}

// For a driver that was copied to a name without its version. The notice is near the start of its constants.
static void define_version_from_notice(const Object *driver) {
  static const char notice[] = ". Copyright (C) ";
  for (const ElfW(Phdr) *segment = driver->segments; segment < driver->segments + driver->segment_count; segment++) {
    if (segment->p_type != PT_LOAD || segment->p_flags != PF_R) continue;
    const char *start = (const char *)(driver->bias + segment->p_vaddr);
    size_t size = segment->p_filesz < NOTICE_REACH ? segment->p_filesz : NOTICE_REACH;
    const char *end = memmem(start, size, notice, strlen(notice));
    const char *space = end ? memrchr(start, ' ', (size_t)(end - start)) : NULL;
    if (!space) continue;
    char text[32];
    snprintf(text, sizeof text, "%.*s", (int)(end - space), space);
    if (define_version("driver.version", text)) return;
  }
}

static void define_kernel_module(void) {
  char text[256];
  if (!system_read_line("/sys/module/nvidia/version", text, sizeof text)) {
    system_read_line("/proc/driver/nvidia/version", text, sizeof text);
  }
  define_version("kernelModule.version", text);
}

static void resolve_links(const char *path, char *resolved, size_t size) {
  char link[32];
  int fd = system_open(path, O_PATH);
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  if (!system_read_link(link, resolved, size)) snprintf(resolved, size, "%s", path);
  if (fd >= 0) system_close(fd);
}

static void define_versions(UNUSED void *unused) {
  static char path[PATH_MAX];
  Object driver;
  if (!loaded_library(DRIVER_SONAME, &driver)) return;
  recorder_lock();
  resolve_links(driver.name, path, sizeof path);
  define_property("driver.path", path);
  if (!define_version("driver.version", basename(path))) define_version_from_notice(&driver);
  recorder_unlock();
  define_kernel_module();
}

void define_driver_version(void) { on_spare_stack(define_versions, NULL); }
