// For test programs, which assert their own results.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "standin.h"

#define CHECK(condition)                                                      \
  do {                                                                        \
    if (!(condition)) {                                                       \
      fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
      exit(1);                                                                \
    }                                                                         \
  } while (0)

#define OK(call) CHECK((call) == 0)

// Initialises the driver and makes device 0's primary context current.
static inline CUcontext use_primary_context(void) {
  CUcontext context;
  OK(cuInit(0));
  OK(cuDevicePrimaryCtxRetain(&context, 0));
  OK(cuCtxSetCurrent(context));
  return context;
}

// getrusage's figure would include the memory of the process that started this one.
static inline long peak_resident_kib(void) {
  char line[256];
  long kib = -1;
  FILE *status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status)) {
    if (!strncmp(line, "VmHWM:", 6)) kib = atol(line + 6);
  }
  fclose(status);
  return kib;
}
