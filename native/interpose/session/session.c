#include "session/session.h"

#include <stdio.h>

#include "base/fork.h"
#include "base/spare_stack.h"
#include "base/system.h"
#include "log/calibration.h"
#include "log/clock.h"
#include "log/file.h"
#include "log/options.h"
#include "session/notice.h"
#include "session/process.h"
#include "session/success.h"

static _Atomic bool creation_tried;

// The file gets its name only once it has a header and says whose it is.
static bool create_file(const char *directory) {
  char name[PROCESS_ID_SIZE + sizeof ".cutraw"];
  snprintf(name, sizeof name, "%s.cutraw", process_id());
  clock_start();
  if (!file_create(directory, name)) return false;
  process_define();
  if (!file_publish()) return false;
  success_prepare(directory, name);
  notice_recording(name);
  return true;
}

static void create(UNUSED void *unused) {
  options_read();
  process_identify();
  const char *directory = process_output_directory();
  if (create_file(directory)) return clock_calibrate();
  notice_failure(errno);
  system_warn("not recording: cannot write to %s: %m", directory);
  file_discard();
}

bool session_open(void) {
  if (!atomic_exchange(&creation_tried, true)) on_spare_stack(create, NULL);
  return file_exists();
}

bool session_was_tried(void) { return creation_tried; }

static void forget_attempt(void) { creation_tried = false; }
RESET_AFTER_FORK(forget_attempt);
