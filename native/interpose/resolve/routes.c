#include "resolve/routes.h"

#include "base/loader.h"
#include "base/lock.h"
#include "log/definitions.h"
#include "log/functions.h"
#include "threads/thread.h"

_Static_assert(sizeof(Route) == ROUTE_SIZE && offsetof(Route, wrapper) == 0, "the thunks rely on this");

extern INTERNAL char route_thunks[MAX_ROUTES][THUNK_SIZE];

THREAD_LOCAL uint64_t pending_routes;
Route routes[MAX_ROUTES];
static size_t route_count = 1;

static const Route *find_or_add(Route wanted) {
  EntryPoint *entry = wanted.entry;
  for (const Route *route = entry->routes; route; route = route->next) {
    if (route->target.function == wanted.target.function && route->target.by_runtime == wanted.target.by_runtime &&
        route->forwarder == wanted.forwarder) {
      return route;
    }
  }
  if (route_count == MAX_ROUTES) return NULL;
  Route *route = &routes[route_count++];
  *route = wanted;
  route->next = entry->routes;
  entry->routes = route;
  return route;
}

void *route_to(EntryPoint *entry, Target target, const void *requester) {
  LoadedModule module;
  void *forwarder = NULL;
  if (loaded_module_at(requester, &module)) {
    // A library that looks up its own function is not the program calling it.
    if (is_library_of(entry->domain, &module)) return target.function;
    forwarder = elf_function(&module, entry->symbol, NULL);
  }
  void *wrapper = forwarder ? (void *)route_forward : entry->wrapper;
  recorder_lock();
  const Route *route = find_or_add((Route){wrapper, target, entry, forwarder, NULL});
  recorder_unlock();
  if (route) return route_thunks[route - routes];
  if (thread_current()) define_loss("the program looked up more CUDA functions than the recorder can follow");
  return target.function;
}

// Whether calls reach the route's forwarder through us, and so have been recorded already.
static bool follows_recorder(const Route *route) {
  if (route->entry->linked == route->forwarder) return true;
  for (const Route *other = route->entry->routes; other; other = other->next) {
    if (other->target.function == route->forwarder) return true;
  }
  return false;
}

// Called by route_forward, for an unknown entry point or on behalf of another interposer.
void *route_destination(void) {
  const Route *route = pending_route();
  EntryPoint *entry = route->entry;
  bool recorded = route->forwarder && follows_recorder(route);
  if (!recorded && entry->wrapper != route_forward) return entry->wrapper;
  pending_routes >>= ROUTE_BITS;
  Thread *thread = recorded ? NULL : thread_current();
  if (thread) log_count(&thread->writer, entry_id(entry));
  return route->target.function;
}
