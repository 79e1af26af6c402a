// Stands in for the library with which the driver dumps.
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

static sem_t attached;

static void *attach(void *is_for_fault) {
  const void *table;
  if (is_for_fault) pthread_setname_np(pthread_self(), "cuda-EvtHandlr");
  OK(cuGetExportTable(&table, "0123456789abcdef"));
  sem_post(&attached);
  if (!is_for_fault) return NULL;
  usleep(500000);
  if (strcmp(getenv("LATE_DEBUGGER"), "killed") == 0) raise(SIGKILL);
  abort();
}

// For a fault, it ends the process a little later, and writes no dump.
void attach_debugger(intptr_t is_for_fault) {
  pthread_t thread;
  sem_init(&attached, 0, 0);
  OK(pthread_create(&thread, NULL, attach, (void *)is_for_fault));
  sem_wait(&attached);
}
