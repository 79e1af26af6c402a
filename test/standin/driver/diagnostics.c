// The driver's log, and its core dumps.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "driver.h"

enum { ON_EXCEPTION = 1, USER_TRIGGER = 4, DUMP_FILE = 5, DUMP_PIPE = 6, SETTINGS = 8, MAX_VALUE = 1024 };

static char settings[SETTINGS][MAX_VALUE];
static void (*log_callback)(void *data, int level, char *text, size_t size);
static _Atomic(CUcontext) busy_context;

CUresult cuLogsRegisterCallback(void *callback, void *data, void **handle) {
  ENTER();
  *handle = log_callback = callback;
  return CUDA_SUCCESS;
}

void standin_log(const char *text) {
  if (log_callback) log_callback(NULL, 0, (char *)text, strlen(text));
}

static void dump_and_abort(CUcontext context) {
  static char bytes[4 << 20];
  FILE *from = getenv("STANDIN_DUMP") ? fopen(getenv("STANDIN_DUMP"), "r") : NULL;
  FILE *to = from ? fopen(settings[DUMP_FILE], "w") : NULL;
  if (!to) abort();
  usleep(300000);  // the real one takes about as long, and marks are read meanwhile
  size_t size = fread(bytes, 1, sizeof bytes, from);
  for (char *at = bytes; (at = memmem(at, bytes + size - at, "CONTEXT!", 8));) memcpy(at, &context, 8);
  fwrite(bytes, 1, size, to);
  fclose(to);
  abort();
}

void before_waiting_for(CUcontext context) {
  busy_context = context;
  if (context->unreported_fault && *settings[ON_EXCEPTION]) dump_and_abort(context);
}

static void *await_trigger(void *unused) {
  char byte;
  if (read(open(settings[DUMP_PIPE], O_RDONLY), &byte, 1) == 1) dump_and_abort(busy_context);
  return NULL;
}

CUresult cuCoredumpSetAttributeGlobal(int setting, void *value, size_t *size) {
  ENTER();
  if (setting >= SETTINGS || *size > MAX_VALUE) return CUDA_ERROR_INVALID_VALUE;
  const char *chosen = setting == DUMP_FILE ? getenv("CUDA_COREDUMP_FILE") : NULL;
  memcpy(settings[setting], chosen ? chosen : value, chosen ? strlen(chosen) : *size);
  pthread_t thread;
  if (setting == USER_TRIGGER && mkfifo(settings[DUMP_PIPE], 0600) == 0)
    pthread_create(&thread, NULL, await_trigger, NULL);
  return CUDA_SUCCESS;
}

CUresult cuCoredumpGetAttributeGlobal(int setting, void *value, size_t *size) {
  ENTER();
  if (setting >= SETTINGS || *size > MAX_VALUE) return CUDA_ERROR_INVALID_VALUE;
  memcpy(value, settings[setting], *size);
  return CUDA_SUCCESS;
}
