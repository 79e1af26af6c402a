// The pointers that we hand out in place of those that a program looks up. Each leads to the very function that the
// lookup found, so a program may use several copies of a library, or interposers, at once.
#pragma once

#include "resolve/linking.h"
#include "resolve/thunks.h"
#include "table/entry_point.h"

typedef struct {
  void *function;
  bool by_runtime;  // its calls get CALL_FLAG_BY_RUNTIME, going by how the caller obtained the pointer
} Target;

// A program that looks a function up is given a thunk, which leaves its route in pending_routes and jumps to the
// wrapper.
typedef struct Route {
  void *wrapper;
  Target target;
  EntryPoint *entry;
  void *forwarder;  // the requester's own function of the same name, if it exports one
  const struct Route *next;
} Route;

// The first is never used, and has no entry point.
extern INTERNAL Route routes[MAX_ROUTES];

// A stack of indexes in one word, since a signal handler may make calls between a thunk and its wrapper.
extern INTERNAL THREAD_LOCAL uint64_t pending_routes;

static inline const Route *pending_route(void) { return &routes[pending_routes % (1 << ROUTE_BITS)]; }

// Where the present call must go: no function if no loaded library has it. Every wrapper calls this exactly once,
// before anything else.
static inline Target entry_target(EntryPoint *entry, const void *caller) {
  const Route *route = pending_route();
  if (!pending_routes || route->entry != entry) return (Target){entry_function_for(entry, caller), false};
  pending_routes >>= ROUTE_BITS;
  return route->target;
}

// A function that records a call to `target` and makes it. Equal requests get the same pointer. `requester` is an
// address in the code that asked.
void *route_to(EntryPoint *entry, Target target, const void *requester);

// The wrapper of entry points whose signature is unknown.
INTERNAL void route_forward(void);
