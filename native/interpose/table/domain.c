#include "table/domain.h"

#include <string.h>

#include "base/fork.h"

static bool has_prefix(const char *symbol, const char *prefix) {
  while (*prefix && *symbol == *prefix) symbol++, prefix++;
  return !*prefix && *symbol >= 'A' && *symbol <= 'Z';
}

Domain *domain_of_symbol(const char *symbol) {
  if (symbol[0] == '_' && symbol[1] == '_') symbol += 2;
  for (Domain *domain = domains; domain < domains + domain_count; domain++) {
    if (!domain->is_reported && has_prefix(symbol, domain->prefix)) return domain;
  }
  return NULL;
}

bool is_library_of(const Domain *domain, const LoadedModule *module) {
  return strncmp(elf_soname(module), domain->library, strlen(domain->library)) == 0;
}

static void forget_descriptions(void) {
  for (Domain *domain = domains; domain < domains + domain_count; domain++)
    domain->is_used = domain->is_described = false;
}
RESET_AFTER_FORK(forget_descriptions);
