// Reads a loaded module's dynamic symbols. Unlike dlsym, this sees modules opened with RTLD_LOCAL, allocates nothing
// and leaves dlerror alone. It calls no other library, so it works before sanitizers and allocators have started.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  const char *path;
  uintptr_t base;
  const ElfW(Dyn) * dynamic;
} LoadedModule;

// strcmp may be a sanitizer's, which is not ready when it first looks up a function.
static inline bool same_text(const char *a, const char *b) {
  while (*a && *a == *b) a++, b++;
  return *a == *b;
}

// The module's own function of this name and version, or NULL. Without a version, the default one.
void *elf_function(const LoadedModule *module, const char *name, const char *version);

void *elf_variable(const LoadedModule *module, const char *name);

// The soname of the library from which the module needs symbols of this version, or NULL.
const char *elf_needed_library(const LoadedModule *module, const char *version);

// A word that the loader fills with the address of another module's symbol.
typedef struct {
  const char *name;
  const char *version;  // or NULL
  void **slot;
  bool is_weak;
} Import;

void elf_each_import(const LoadedModule *module, void (*visit)(Import import, void *context), void *context);

// Also the words for the module's own symbols, which another's could have displaced.
void elf_each_reference(const LoadedModule *module, void (*visit)(Import import, void *context), void *context);

// "" if it has none.
const char *elf_soname(const LoadedModule *module);
