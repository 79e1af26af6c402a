#include "domains/driver/proc_address.h"

#include <dlfcn.h>
#include <string.h>

#include "base/loader.h"
#include "base/readable.h"
#include "domains/driver/results.h"
#include "entry_indexes.h"
#include "resolve/registry.h"
#include "resolve/routes.h"

enum { PER_THREAD_DEFAULT_STREAM = 2 };

// The version that brought cuGetProcAddress.
enum { FIRST_RESOLVER = 11030 };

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

// A runtime, static or shared, stripped or not, fills its table of driver functions in one run of lookups: calls
// from different places in one function. That opens with the empty name or, in early releases of CUDA 12, with cuInit
// and then the first resolver. What it looks up on the program's behalf, for cudaGetDriverEntryPoint, comes after it
// has called cuInit.
typedef struct {
  const char *caller;
  const void *frame;
  bool follows_init;
  bool by_runtime;
} LookupRun;

static THREAD_LOCAL LookupRun run;

// Drivers return the addresses of their exported symbols, and a symbol fixes the signature.
static EntryPoint *by_address(Domain *driver, const char *name, void *function) {
  LoadedModule module;
  if (!loaded_module_at(function, &module)) return NULL;
  for (EntryPoint *entry = driver->entries; entry < driver->entries + driver->entry_count; entry++) {
    if (strcmp(entry->name, name) == 0 && elf_function(&module, entry->symbol, NULL) == function) return entry;
  }
  Dl_info info;
  bool exported = dladdr(function, &info) && info.dli_saddr == function && domain_of_symbol(info.dli_sname) == driver;
  return exported ? registry_by_symbol(driver, info.dli_sname, &module) : NULL;
}

// The newest signature that the requested version has, per thread if that was asked for and exists.
static EntryPoint *by_version(const Domain *driver, const char *name, int version, bool per_thread_stream) {
  EntryPoint *best = NULL;
  for (EntryPoint *entry = driver->entries; entry < driver->entries + driver->entry_count; entry++) {
    if (strcmp(entry->name, name) != 0 || entry->since > version || (entry->per_thread_stream && !per_thread_stream))
      continue;
    bool same_kind = best && entry->per_thread_stream == best->per_thread_stream;
    if (!best || (same_kind ? entry->since > best->since : entry->per_thread_stream)) best = entry;
  }
  return best;
}

// The entry point behind the pointer that cuGetProcAddress returned for these arguments.
static EntryPoint *entry_by_query(const char *name, int version, bool per_thread_stream, void *function) {
  Domain *driver = entry_points[ENTRY_cuGetProcAddress].domain;
  EntryPoint *entry = by_address(driver, name, function);
  // A later release may have changed the signature.
  if (!entry && version <= driver->latest_version) entry = by_version(driver, name, version, per_thread_stream);
  return entry ? entry : registry_unknown(driver, name);
}

static void *wrapped(const Query *query, Target target) {
  LoadedModule module;
  if (!target.function) return NULL;
  // Another interposer's resolver may give back what it had from us.
  if (loaded_module_at(target.function, &module) && module_is_recorder(&module)) return target.function;
  bool per_thread_stream = query->flags & PER_THREAD_DEFAULT_STREAM;
  EntryPoint *entry = entry_by_query(query->name, query->version, per_thread_stream, target.function);
  return entry ? route_to(entry, target, query->caller) : target.function;
}

void end_runtime_lookups(void) { run = (LookupRun){0}; }

static void follow_run(const Query *query) {
  intptr_t step = (intptr_t)query->caller - (intptr_t)run.caller;
  if (step == 0 || step > MAX_STEP || step < -MAX_STEP || query->frame != run.frame) run = (LookupRun){0};
  bool first_resolver = query->version == FIRST_RESOLVER && strcmp(query->name, "cuGetProcAddress") == 0;
  run.by_runtime |= !*query->name || (run.follows_init && first_resolver);
  run.follows_init = strcmp(query->name, "cuInit") == 0;
  run.caller = query->caller;
  run.frame = query->frame;
}

// The driver may have refused a name without reading it.
static bool name_is_readable(const Query *query, int result) {
  uintptr_t name = (uintptr_t)query->name;
  return name && (result == 0 || is_readable(name + readable_string_length(name, SIZE_MAX), 1));
}

static int finish(const Query *query, int result) {
  if (!query->function || !name_is_readable(query, result)) return result;
  PRESERVE_ERRNO;
  follow_run(query);
  if (result == 0) *query->function = wrapped(query, (Target){*query->function, run.by_runtime});
  return result;
}

EXPORT int cuGetProcAddress(const char *name, void **function, int version, uint64_t flags) {
  Query query = {name, function, version, flags, __builtin_return_address(0), __builtin_frame_address(0)};
  __typeof__(&cuGetProcAddress) real = entry_target(&entry_points[ENTRY_cuGetProcAddress], query.caller).function;
  if (!real) return CUDA_ERROR_NOT_FOUND;
  return finish(&query, real(name, function, version, flags));
}

EXPORT int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *status) {
  Query query = {name, function, version, flags, __builtin_return_address(0), __builtin_frame_address(0)};
  __typeof__(&cuGetProcAddress_v2) real = entry_target(&entry_points[ENTRY_cuGetProcAddress_v2], query.caller).function;
  if (!real) return CUDA_ERROR_NOT_FOUND;
  return finish(&query, real(name, function, version, flags, status));
}
