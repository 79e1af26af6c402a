#include "resolve/registry.h"

#include <stdio.h>

#include "log/definitions.h"
#include "resolve/routes.h"
#include "threads/thread.h"

EntryPoint *registry_unknown(Domain *domain, const char *symbol) {
  EntryPoint *entry = entry_for_unknown(domain, symbol, route_forward);
  if (entry || !thread_current()) return entry;
  char reason[128];
  snprintf(reason, sizeof reason, "the %s has more new functions than the recorder can count", domain->name);
  define_loss(reason);
  return NULL;
}

EntryPoint *registry_by_symbol(Domain *domain, const char *symbol, const LoadedModule *module) {
  if (domain->ops->find_entry) return domain->ops->find_entry(domain, symbol, module);
  EntryPoint *entry = entry_by_symbol(domain, symbol);
  if (entry) return entry;
  bool is_public = symbol[0] != '_' && is_library_of(domain, module) && elf_function(module, symbol, NULL);
  return is_public ? registry_unknown(domain, symbol) : NULL;
}
