#include "resolve/weak.h"

#include "base/loader.h"
#include "table/entry_point.h"

static void clear_if_unmet(Import import, void *object) {
  const Domain *domain = import.is_weak ? domain_of_symbol(import.name) : NULL;
  const EntryPoint *entry = domain && domain->ops->hides_missing ? entry_by_symbol(domain, import.name) : NULL;
  if (!entry || *import.slot != entry->wrapper) return;
  if (!loaded_function(import.name, NULL, domain->library_stem, &(LoadedModule){0}))
    object_store(object, import.slot, NULL);
}

void clear_unmet_weak_references(const void *address) {
  Object object;
  if (!object_find((uintptr_t)address, &object)) return;
  LoadedModule module = object_module(&object);
  elf_each_import(&module, clear_if_unmet, &object);
}
