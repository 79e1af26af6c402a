// Makes a CUDA call and prints what glibc's unwinder sees: [number, [module, offset], ...], from probe's caller up.
#pragma once

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>

#include "check.h"

// glibc's own name for backtrace, to which a sanitizer adds no frame.
int __backtrace(void **frames, int size);

#define NOINLINE __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

static _Atomic int probes;

static inline void print_frame(void *address) {
  Dl_info info;
  struct link_map *map;
  char path[PATH_MAX];
  if (!dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP)) {
    printf(",[null,%lu]", (uintptr_t)address);
    return;
  }
  CHECK(realpath(*map->l_name ? map->l_name : "/proc/self/exe", path));
  printf(",[\"%s\",%lu]", path, (uintptr_t)address - map->l_addr);
}

static NOINLINE void probe(void) {
  void *frames[400];
  int number = ++probes;
  cuMemFree(number);
  int count = __backtrace(frames, 400);
  flockfile(stdout);
  printf("[%d", number);
  for (int i = 1; i < count; i++) print_frame(frames[i]);
  puts("]");
  fflush(stdout);
  funlockfile(stdout);
}
