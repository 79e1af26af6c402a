#include "calls/ask.h"

#include "log/definitions.h"
#include "log/options.h"

void ask_and_define_version(Thread *thread, const char *key, EntryPoint *query) {
  PRESERVE_ERRNO;
  int version = 0;
  if (ask(thread, query, (const uint64_t[]){word_of(&version)}) != RESULT_SUCCESS) return;
  char text[NUMBER_SIZE];
  define_property(key, format_number(text, (uint32_t)version));
}
