#include "nvtx/attach.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "base/loader.h"
#include "base/lock.h"
#include "base/objects.h"
#include "log/options.h"
#include "nvtx/hooks.h"

enum { CALLBACKS_EXPORT = 1 };

typedef struct {
  size_t size;
  int (*get_table)(NvtxTable table, NvtxFunction ****slots, unsigned *count);
} Callbacks;

typedef const void *GetExport(uint32_t id);

// What an extension hands its initialiser: nvtxExtModuleInfo_t.
typedef struct {
  uint16_t version, size, id, compatibility;
  size_t segment_count;
  struct {
    size_t id, slot_count;
    NvtxFunction **slots;
  } * segments;
} Extension;

// Takes a GetExport, or an Extension.
typedef int Initializer(void *subject);

// Where one copy of NVTX keeps each function that we hook; NULL for those that it lacks.
typedef struct {
  NvtxFunction **at[NVTX_HOOK_COUNT];
} Slots;

// Left by dlsym for the call that follows it.
static THREAD_LOCAL Initializer *profiler_initializer;

static bool wants_nvtx(void) { return !option_is_on("CUTRACE_NO_NVTX"); }

static Slots slots_of(GetExport *get_export) {
  Slots slots = {0};
  const Callbacks *callbacks = get_export(CALLBACKS_EXPORT);
  for (size_t i = 0; callbacks && i < NVTX_HOOK_COUNT; i++) {
    NvtxFunction ***table;
    unsigned count;
    if (nvtx_hooks[i].table > 0 && callbacks->get_table(nvtx_hooks[i].table, &table, &count) &&
        nvtx_hooks[i].slot < count) {
      slots.at[i] = table[nvtx_hooks[i].slot];
    }
  }
  return slots;
}

static Slots slots_of_extension(const Extension *extension) {
  Slots slots = {0};
  for (size_t i = 0; extension->segment_count && i < NVTX_HOOK_COUNT; i++) {
    if (nvtx_hooks[i].table == -extension->id && nvtx_hooks[i].slot < extension->segments->slot_count) {
      slots.at[i] = &extension->segments->slots[nvtx_hooks[i].slot];
    }
  }
  return slots;
}

static int fill_alone(Slots slots) {
  for (size_t i = 0; i < NVTX_HOOK_COUNT; i++) {
    if (slots.at[i]) *slots.at[i] = nvtx_hooks[i].alone;
  }
  return true;
}

// We can chain to one set of functions. A copy of NVTX that was given others is left to its profiler.
static bool adopt_profiler(NvtxFunction *const *functions, const Slots *slots) {
  static bool adopted[NVTX_HOOK_COUNT];
  bool agrees = true;
  recorder_lock();
  for (size_t i = 0; i < NVTX_HOOK_COUNT; i++) {
    if (slots->at[i] && adopted[i] && nvtx_profiler_functions[i] != functions[i]) agrees = false;
  }
  for (size_t i = 0; agrees && i < NVTX_HOOK_COUNT; i++) {
    if (!slots->at[i] || adopted[i]) continue;
    nvtx_profiler_functions[i] = functions[i];
    adopted[i] = true;
  }
  recorder_unlock();
  return agrees;
}

static int fill_beside_profiler(Slots slots, void *subject) {
  NvtxFunction *stubs[NVTX_HOOK_COUNT], *functions[NVTX_HOOK_COUNT];
  for (size_t i = 0; i < NVTX_HOOK_COUNT; i++) stubs[i] = slots.at[i] ? *slots.at[i] : NULL;
  int attached = profiler_initializer ? profiler_initializer(subject) : true;
  if (!attached) return false;
  // A slot that the profiler left alone holds a stub of NVTX's own, which would only call us again.
  for (size_t i = 0; i < NVTX_HOOK_COUNT; i++) {
    functions[i] = slots.at[i] && *slots.at[i] != stubs[i] ? *slots.at[i] : NULL;
  }
  if (!adopt_profiler(functions, &slots)) return attached;
  for (size_t i = 0; i < NVTX_HOOK_COUNT; i++) {
    if (slots.at[i]) *slots.at[i] = nvtx_hooks[i].chained;
  }
  return attached;
}

static int attach_alone(GetExport *get_export) { return fill_alone(slots_of(get_export)); }
static int extend_alone(Extension *extension) { return fill_alone(slots_of_extension(extension)); }

static int attach_with_profiler(GetExport *get_export) {
  return fill_beside_profiler(slots_of(get_export), get_export);
}

static int extend_with_profiler(Extension *extension) {
  return fill_beside_profiler(slots_of_extension(extension), extension);
}

void *nvtx_initializer_in(void *handle, const char *name) {
  if (handle == RTLD_DEFAULT || handle == RTLD_NEXT || !wants_nvtx()) return NULL;
  bool is_extension = strcmp(name, NVTX_EXTENSION_INITIALIZER) == 0;
  struct link_map *map;
  if (dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 && map->l_ld == _DYNAMIC)
    return is_extension ? (void *)extend_alone : (void *)attach_alone;
  bool is_profiler = real_dlsym(handle, NVTX_INITIALIZER);
  profiler_initializer = (Initializer *)real_dlsym(handle, name);
  if (!is_profiler) return NULL;
  // Our ranges must end even where the profiler knows no extensions.
  if (!profiler_initializer) dlerror();
  return is_extension ? (void *)extend_with_profiler : (void *)attach_with_profiler;
}

static COLD char *own_path(void) {
  PRESERVE_ERRNO;
  Object self;
  return wants_nvtx() && object_find((uintptr_t)own_path, &self) ? (char *)self.name : NULL;
}

static __typeof__(&getenv) next_getenv(void) {
  static void *_Atomic next;
  return next_function(&next, "getenv");
}

// The search takes the loader's lock, which is better done now than whenever the program first asks for a variable.
__attribute__((constructor)) static void find_next_getenv(void) { next_getenv(); }

__attribute__((no_sanitize("address", "thread", "undefined"))) EXPORT char *getenv(const char *name) {
  // An ifunc resolver can get here before the loader has relocated us, when libc has no environment yet either.
  static const volatile void *const volatile relocated = &relocated;
  if (relocated != &relocated) return NULL;
  char *value = next_getenv()(name);
  return value || name[0] != 'N' || strcmp(name, "NVTX_INJECTION64_PATH") != 0 ? value : own_path();
}
