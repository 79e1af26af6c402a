// Stands in for the library with which the driver dumps.
#include <pthread.h>

#include "check.h"

static void *attach(void *unused) {
  const void *table;
  OK(cuGetExportTable(&table, "0123456789abcdef"));
  return NULL;
}

void attach_debugger(void) {
  pthread_t thread;
  OK(pthread_create(&thread, NULL, attach, NULL));
  OK(pthread_join(thread, NULL));
}
