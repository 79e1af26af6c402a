#include "resolve/loader.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#include "base/compiler.h"

enum { MAX_PINNED = 16 };

// Sanitizers look up functions, dl_iterate_phdr among them, before their own hooks work, so this walks the loader's
// list itself. It stops at libc or sooner, among modules that are never unloaded.
static void *find_next(const char *name) {
  Dl_info info;
  struct link_map *map;
  if (!dladdr1(_DYNAMIC, &info, (void **)&map, RTLD_DL_LINKMAP)) return NULL;
  struct link_map *self = map;
  for (map = self->l_next; map; map = map->l_next) {
    void *function = elf_function(&(LoadedModule){map->l_name, map->l_addr, map->l_ld}, name, NULL);
    if (function) return function;
  }
  // We were loaded after libc, by dlopen rather than by LD_PRELOAD.
  for (map = self->l_prev; map; map = map->l_prev) {
    void *function = elf_function(&(LoadedModule){map->l_name, map->l_addr, map->l_ld}, name, NULL);
    if (function) return function;
  }
  return NULL;
}

void *next_function(void *_Atomic *cache, const char *name) {
  void *function = atomic_load_explicit(cache, memory_order_relaxed);
  if (!function) atomic_store_explicit(cache, function = find_next(name), memory_order_relaxed);
  return function;
}

void *next_dlsym(void) {
  static void *_Atomic next;
  return next_function(&next, "dlsym");
}

void *real_dlsym(void *handle, const char *name) {
  // Not a tail call, which would give the lookup our caller's scope.
  void *volatile result = ((__typeof__(&dlsym))next_dlsym())(handle, name);
  return result;
}

typedef struct Search {
  bool (*accepts)(struct Search *search, const struct dl_phdr_info *info);
  LoadedModule module;
  const void *address;
  const char *name;
  const char *version;
  bool past_recorder;
} Search;

static int visit(struct dl_phdr_info *info, size_t size, void *data) {
  (void)size;
  Search *search = data;
  search->module = (LoadedModule){info->dlpi_name, info->dlpi_addr, NULL};
  for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
    if (segment->p_type == PT_DYNAMIC) search->module.dynamic = (const void *)(info->dlpi_addr + segment->p_vaddr);
  }
  return search->accepts(search, info);
}

static bool find_module(Search *search, LoadedModule *module) {
  if (!dl_iterate_phdr(visit, search)) return false;
  *module = search->module;
  return true;
}

static bool defines_function(Search *search, const struct dl_phdr_info *info) {
  (void)info;
  if (search->past_recorder) search->address = elf_function(&search->module, search->name, search->version);
  search->past_recorder |= module_is_recorder(&search->module);
  return search->address != NULL;
}

void *loaded_function(const char *name, const char *version, LoadedModule *provider) {
  Search search = {.accepts = defines_function, .name = name, .version = version};
  return find_module(&search, provider) ? (void *)search.address : NULL;
}

static bool holds_address(Search *search, const struct dl_phdr_info *info) {
  uintptr_t offset = (uintptr_t)search->address - info->dlpi_addr;
  for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
    if (segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_memsz) return true;
  }
  return false;
}

bool loaded_module_at(const void *address, LoadedModule *module) {
  return find_module(&(Search){.accepts = holds_address, .address = address}, module);
}

static bool is_driver(Search *search, const struct dl_phdr_info *info) {
  (void)info;
  return module_is_driver(&search->module);
}

bool loaded_driver(LoadedModule *module) { return find_module(&(Search){.accepts = is_driver}, module); }

bool module_is_driver(const LoadedModule *module) { return strcmp(elf_soname(module), "libcuda.so.1") == 0; }

bool module_is_recorder(const LoadedModule *module) { return module->dynamic == _DYNAMIC; }

void module_pin(const LoadedModule *module) {
  // Opening takes the loader's lock and clears dlerror, so do it once for each module.
  static const void *_Atomic pinned[MAX_PINNED];
  for (size_t i = 0; i < MAX_PINNED; i++) {
    const void *known = NULL;
    if (atomic_compare_exchange_strong(&pinned[i], &known, module->dynamic)) break;
    if (known == module->dynamic) return;
  }
  if (!dlopen(module->path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE)) dlerror();
}
