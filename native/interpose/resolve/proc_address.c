// cuGetProcAddress, through which runtimes and frameworks get nearly all of their driver functions.
#include "resolve/proc_address.h"

#include <string.h>

#include "resolve/loader.h"
#include "resolve/registry.h"
#include "resolve/routes.h"

enum { CUDA_ERROR_NOT_FOUND = 500, PER_THREAD_DEFAULT_STREAM = 2 };

// The versions that brought the two resolvers.
enum { FIRST_RESOLVER = 11030, SECOND_RESOLVER = 12000 };

// How far apart two calls can be within one function. From CUDA 13.1 the runtime's jumps back and forth by 64 KiB.
enum { MAX_STEP = 256 << 10 };

typedef struct {
  const char *name;
  void **function;
  int version;
  uint64_t flags;
  const char *caller;
  const void *frame;
} Query;

// A runtime, static or shared, stripped or not, fills its table of driver functions in one stretch: a run of calls
// from different places in one function. That opens with the empty name or, in early releases of CUDA 12, with cuInit
// and then the first resolver. What it looks up on the program's behalf, for cudaGetDriverEntryPoint, comes after it
// has called cuInit.
typedef struct {
  const char *caller;
  const void *frame;
  bool follows_init;
  bool by_runtime;
} Stretch;

static THREAD_LOCAL Stretch stretch;

static void *wrapped(const Query *query, Target target) {
  LoadedModule module;
  if (!target.function) return NULL;
  // Another interposer's resolver may give back what it had from us.
  if (loaded_module_at(target.function, &module) && module_is_recorder(&module)) return target.function;
  bool per_thread_stream = query->flags & PER_THREAD_DEFAULT_STREAM;
  EntryPoint *entry = registry_by_query(query->name, query->version, per_thread_stream, target.function);
  return entry ? route_to(entry, target, query->caller) : target.function;
}

void end_runtime_lookups(void) { stretch = (Stretch){0}; }

static void follow_stretch(const Query *query) {
  intptr_t step = (intptr_t)query->caller - (intptr_t)stretch.caller;
  if (step == 0 || step > MAX_STEP || step < -MAX_STEP || query->frame != stretch.frame) stretch = (Stretch){0};
  bool first_resolver = query->version == FIRST_RESOLVER && strcmp(query->name, "cuGetProcAddress") == 0;
  stretch.by_runtime |= !*query->name || (stretch.follows_init && first_resolver);
  stretch.follows_init = strcmp(query->name, "cuInit") == 0;
  stretch.caller = query->caller;
  stretch.frame = query->frame;
}

static int finish(const Query *query, int result) {
  if (!query->name || !query->function) return result;
  PRESERVE_ERRNO;
  follow_stretch(query);
  if (result == 0) *query->function = wrapped(query, (Target){*query->function, stretch.by_runtime});
  return result;
}

EXPORT int cuGetProcAddress(const char *name, void **function, int version, uint64_t flags) {
  Query query = {name, function, version, flags, __builtin_return_address(0), __builtin_frame_address(0)};
  __typeof__(&cuGetProcAddress) real = entry_target(&resolver_entry_points[0], query.caller).function;
  if (!real) return CUDA_ERROR_NOT_FOUND;
  return finish(&query, real(name, function, version, flags));
}

EXPORT int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *status) {
  Query query = {name, function, version, flags, __builtin_return_address(0), __builtin_frame_address(0)};
  __typeof__(&cuGetProcAddress_v2) real = entry_target(&resolver_entry_points[1], query.caller).function;
  if (!real) return CUDA_ERROR_NOT_FOUND;
  return finish(&query, real(name, function, version, flags, status));
}

EntryPoint resolver_entry_points[2] = {
    {.symbol = "cuGetProcAddress", .name = "cuGetProcAddress", .wrapper = cuGetProcAddress, .since = FIRST_RESOLVER},
    {.symbol = "cuGetProcAddress_v2",
     .name = "cuGetProcAddress",
     .wrapper = cuGetProcAddress_v2,
     .since = SECOND_RESOLVER},
};
