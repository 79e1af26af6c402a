#include "resolve/linking.h"

#include "base/loader.h"

COLD void *entry_link(EntryPoint *entry) {
  PRESERVE_ERRNO;
  const Domain *domain = entry->domain;
  LoadedModule provider;
  void *function = loaded_function(entry->symbol, entry->symbol_version, domain->library_stem, &provider);
  if (!function) return NULL;
  module_pin(&provider);
  entry->depends_on_caller = domain->ops->depends_on_caller && domain->ops->depends_on_caller(entry);
  entry->linked = function;
  return function;
}
