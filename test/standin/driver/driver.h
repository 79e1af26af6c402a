// What the stand-in driver's files share. Objects are never freed, so a dead handle gives an error rather than a crash.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "standin.h"

#pragma GCC visibility push(hidden)

// Work takes no processor time: a stream only knows when it will next be idle.
typedef _Atomic uint64_t Deadline;

struct Stream {
  CUcontext context;
  bool blocking;
  _Atomic bool destroyed;
  Deadline idle_at;
  _Atomic bool has_faulted;
  _Atomic bool is_capturing;
  _Atomic uintptr_t nodes;
};

struct Context {
  CUdevice device;
  _Atomic bool alive;
  _Atomic int retains;
  _Atomic CUresult fault;
  Deadline idle_at;
  _Atomic CUresult unreported_fault;
  _Atomic unsigned long long id;
  _Atomic CUdeviceptr registered;
  struct Stream legacy_stream;
};

#define TRY(call)                \
  do {                           \
    CUresult failure = (call);   \
    if (failure) return failure; \
  } while (0)

// The first line of an entry point.
#define ENTER() TRY(enter(__func__))

CUresult run_hook(const char *symbol);
CUresult enter(const char *symbol);
int api_version(void);
CUresult check_device(CUdevice device);

CUresult current_context(CUcontext *context);
void free_memory_of(CUcontext context);
// Where a core dump is taken of a fault.
void before_waiting_for(CUcontext context);

// Replaces a default stream's handle by the stream, and checks any other.
CUresult resolve_stream(CUstream *stream);
void keep_busy(CUstream stream, uint64_t nanoseconds);
bool has_passed(uint64_t deadline);
void wait_until(uint64_t deadline);

#pragma GCC visibility pop

// When the last work of any context ends. Freeing managed memory waits for that.
extern Deadline all_idle_at;
