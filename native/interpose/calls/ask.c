#include "calls/ask.h"

#include <stdio.h>

#include "log/definitions.h"

void ask_and_define_version(Thread *thread, const char *key, EntryPoint *query) {
  PRESERVE_ERRNO;
  int version = 0;
  if (ask(thread, query, (const uint64_t[]){word_of(&version)}) != RESULT_SUCCESS) return;
  char text[16];
  snprintf(text, sizeof text, "%d", version);
  define_property(key, text);
}
