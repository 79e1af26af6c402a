// The contract between symbol resolution and the generated wrappers. A wrapper begins:
//
//   Target target = entry_target(&entry_points[INDEX], __builtin_return_address(0));
//   if (!target.function) return /* an error: the program has no CUDA */;
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"

typedef struct EntryPoint {
  const char *symbol;  // as exported: cuMemcpyHtoD_v2_ptds
  const char *name;    // as cuGetProcAddress takes it: cuMemcpyHtoD
  void *wrapper;
  const struct Signature *signature;
  const char *definition;  // an encoded Function message, less its id
  uint16_t definition_size;
  uint16_t since;   // driver: the first version for which cuGetProcAddress gives this ABI, such as 3020
  uint8_t runtime;  // 0 for the driver, else the major version of the runtime
  bool per_thread_stream;

  // Filled in as the program runs.
  _Atomic uint32_t id;
  void *_Atomic linked;  // what a call to the exported wrapper would have reached
  _Atomic bool depends_on_caller;
  const struct Route *_Atomic routes;
} EntryPoint;

// Generated from the call table, in any order, without cuGetProcAddress and cuGetProcAddress_v2.
extern INTERNAL EntryPoint entry_points[];
extern INTERNAL const size_t entry_point_count;
extern INTERNAL const int entry_point_cuda_version;  // the release that the table covers, such as 13000

// A driver wrapper is an EXPORT function with the driver's name. A runtime wrapper is an EXPORT function whose name
// begins with wrap_, followed by: EXPORT_AS_RUNTIME(wrap_cudaMalloc_13, cudaMalloc, 13);
#define EXPORT_AS_RUNTIME(wrapper, symbol, major) __asm__(".symver " #wrapper "," #symbol "@libcudart.so." #major)

typedef struct {
  void *function;
  bool by_runtime;  // the caller is a CUDA runtime, static or shared, going by how it obtained the pointer
} Target;

// A program that looks a function up is given a thunk, which leaves its route here and jumps to the wrapper.
typedef struct Route {
  void *wrapper;
  Target target;
  EntryPoint *entry;
  void *forwarder;  // the requester's own function of the same name, if it exports one
  const struct Route *next;
} Route;

extern INTERNAL THREAD_LOCAL const Route *current_route;

void *entry_link(EntryPoint *entry);
void *entry_link_for(EntryPoint *entry, const void *caller);
uint32_t entry_define(EntryPoint *entry);

// The real function, for calls that the recorder makes itself. NULL if no loaded library has it.
static inline void *entry_function(EntryPoint *entry) {
  void *function = atomic_load_explicit(&entry->linked, memory_order_acquire);
  return likely(function) ? function : entry_link(entry);
}

// Where the present call must go. Every wrapper calls this exactly once, before anything else.
static inline Target entry_target(EntryPoint *entry, const void *caller) {
  const Route *route = current_route;
  if (route) {
    current_route = NULL;
    return route->target;
  }
  void *function = entry_function(entry);
  if (unlikely(atomic_load_explicit(&entry->depends_on_caller, memory_order_relaxed))) {
    function = entry_link_for(entry, caller);
  }
  return (Target){function, false};
}

// The Function.id, defined on first use; 0 if that failed. Needs a thread from thread_current.
static inline uint32_t entry_id(EntryPoint *entry) {
  uint32_t id = atomic_load_explicit(&entry->id, memory_order_acquire);
  return likely(id) ? id : entry_define(entry);
}
