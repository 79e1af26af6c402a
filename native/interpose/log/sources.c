#include "log/sources.h"

#include <string.h>

#include "base/fork.h"
#include "base/lock.h"
#include "log/definitions.h"

static const char *problems[SOURCE_COUNT];
static bool are_defined;

static void define_source(Source source) {
  char key[32] = "source.";
  strcat(key, source_names[source]);
  define_property(key, !source_is_on(source) ? "off" : problems[source] ? problems[source] : "on");
}

void source_note(Source source, const char *problem) {
  PRESERVE_ERRNO;
  recorder_lock();
  if (!problems[source]) {
    problems[source] = problem;
    if (are_defined) define_source(source);
  }
  recorder_unlock();
}

void sources_define(void) {
  for (Source source = 0; source < SOURCE_COUNT; source++) define_source(source);
  are_defined = true;
}

static void forget_definitions(void) { are_defined = false; }
RESET_AFTER_FORK(forget_definitions);
