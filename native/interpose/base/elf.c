#include "base/elf.h"

#include <stdbool.h>
#include <stddef.h>

#include "arch.h"

enum { VERSION_HIDDEN = 0x8000 };

typedef struct {
  const char *strings;
  const ElfW(Sym) * symbols;
  const ElfW(Versym) * versions;
  const ElfW(Verdef) * version_definitions;
  const ElfW(Verneed) * version_needs;
  const uint32_t *gnu_hash;
  const uint32_t *sysv_hash;
  size_t soname;
  const ElfW(Rela) * relocations[2];  // of data, and of calls
  size_t relocation_bytes[2];
} Tables;

typedef struct {
  const char *name;
  const char *version;
  unsigned type;
} Query;

static Tables read_tables(const LoadedModule *module) {
  Tables tables = {0};
  for (const ElfW(Dyn) *entry = module->dynamic; entry && entry->d_tag != DT_NULL; entry++) {
    // The loader relocates some of these addresses in place and leaves others.
    uintptr_t value = entry->d_un.d_ptr;
    const void *address = (const void *)(value < module->base ? module->base + value : value);
    if (entry->d_tag == DT_STRTAB) tables.strings = address;
    if (entry->d_tag == DT_SYMTAB) tables.symbols = address;
    if (entry->d_tag == DT_VERSYM) tables.versions = address;
    if (entry->d_tag == DT_VERDEF) tables.version_definitions = address;
    if (entry->d_tag == DT_VERNEED) tables.version_needs = address;
    if (entry->d_tag == DT_GNU_HASH) tables.gnu_hash = address;
    if (entry->d_tag == DT_HASH) tables.sysv_hash = address;
    if (entry->d_tag == DT_RELA || entry->d_tag == DT_JMPREL) tables.relocations[entry->d_tag == DT_JMPREL] = address;
    if (entry->d_tag == DT_RELASZ || entry->d_tag == DT_PLTRELSZ)
      tables.relocation_bytes[entry->d_tag == DT_PLTRELSZ] = value;
    if (entry->d_tag == DT_SONAME) tables.soname = value;
  }
  return tables;
}

// Version records are chained by offsets, of which 0 ends the chain.
static const void *follow(const void *record, uint32_t offset) { return offset ? (const char *)record + offset : NULL; }

static const char *version_name(const Tables *tables, unsigned index) {
  const ElfW(Verdef) *definition = tables->version_definitions;
  while (definition && definition->vd_ndx != index) definition = follow(definition, definition->vd_next);
  if (!definition) return "";
  const ElfW(Verdaux) *names = follow(definition, definition->vd_aux);
  return tables->strings + names->vda_name;
}

static bool matches(const Tables *tables, uint32_t index, Query query) {
  const ElfW(Sym) *symbol = &tables->symbols[index];
  if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != query.type) return false;
  if (!same_text(tables->strings + symbol->st_name, query.name)) return false;
  unsigned version = tables->versions ? tables->versions[index] : VER_NDX_GLOBAL;
  // As for the loader, an unversioned definition satisfies any version.
  if (!query.version || version == VER_NDX_GLOBAL) return !(version & VERSION_HIDDEN);
  return same_text(version_name(tables, version & ~VERSION_HIDDEN), query.version);
}

static uint32_t find_by_gnu_hash(const Tables *tables, Query query) {
  uint32_t hash = 5381;
  for (const char *at = query.name; *at; at++) hash = hash * 33 + (unsigned char)*at;
  uint32_t bucket_count = tables->gnu_hash[0], first_hashed = tables->gnu_hash[1], bloom_words = tables->gnu_hash[2];
  const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(tables->gnu_hash + 4) + bloom_words);
  const uint32_t *hashes = buckets + bucket_count;
  for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
    uint32_t stored = hashes[index - first_hashed];
    if ((stored | 1) == (hash | 1) && matches(tables, index, query)) return index;
    if (stored & 1) break;
  }
  return 0;
}

static uint32_t find_by_sysv_hash(const Tables *tables, Query query) {
  uint32_t hash = 0;
  for (const char *at = query.name; *at; at++) {
    hash = (hash << 4) + (unsigned char)*at;
    hash = (hash ^ ((hash & 0xf0000000) >> 24)) & 0x0fffffff;
  }
  uint32_t bucket_count = tables->sysv_hash[0];
  const uint32_t *buckets = tables->sysv_hash + 2, *chains = buckets + bucket_count;
  uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
  while (index && !matches(tables, index, query)) index = chains[index];
  return index;
}

static void *find_symbol(const LoadedModule *module, Query query) {
  Tables tables = read_tables(module);
  if (!tables.symbols || !tables.strings || !(tables.gnu_hash || tables.sysv_hash)) return NULL;
  uint32_t index = tables.gnu_hash ? find_by_gnu_hash(&tables, query) : find_by_sysv_hash(&tables, query);
  return index ? (void *)(module->base + tables.symbols[index].st_value) : NULL;
}

void *elf_function(const LoadedModule *module, const char *name, const char *version) {
  return find_symbol(module, (Query){name, version, STT_FUNC});
}

void *elf_variable(const LoadedModule *module, const char *name) {
  return find_symbol(module, (Query){name, NULL, STT_OBJECT});
}

typedef struct {
  const char *library;
  const char *version;
} Need;

// The needed version that has this name or, without one, this index.
static Need find_need(const Tables *tables, const char *version, unsigned index) {
  for (const ElfW(Verneed) *need = tables->version_needs; need; need = follow(need, need->vn_next)) {
    for (const ElfW(Vernaux) *name = follow(need, need->vn_aux); name; name = follow(name, name->vna_next)) {
      Need found = {tables->strings + need->vn_file, tables->strings + name->vna_name};
      if (version ? same_text(found.version, version) : name->vna_other == index) return found;
    }
  }
  return (Need){NULL, NULL};
}

const char *elf_needed_library(const LoadedModule *module, const char *version) {
  Tables tables = read_tables(module);
  return find_need(&tables, version, 0).library;
}

static void each_slot(const LoadedModule *module, bool own_too, void (*visit)(Import import, void *context),
                      void *context) {
  Tables tables = read_tables(module);
  for (size_t list = 0; list < 2; list++) {
    for (size_t i = 0; i < tables.relocation_bytes[list] / sizeof(ElfW(Rela)); i++) {
      const ElfW(Rela) *relocation = &tables.relocations[list][i];
      size_t index = ELF64_R_SYM(relocation->r_info);
      if (!arch_relocation_is_address(ELF64_R_TYPE(relocation->r_info)) || relocation->r_addend) continue;
      if (!index || (!own_too && tables.symbols[index].st_shndx != SHN_UNDEF)) continue;
      const char *version =
          tables.versions ? find_need(&tables, NULL, tables.versions[index] & ~VERSION_HIDDEN).version : NULL;
      void **slot = (void **)(module->base + relocation->r_offset);
      bool is_weak = ELF64_ST_BIND(tables.symbols[index].st_info) == STB_WEAK;
      visit((Import){tables.strings + tables.symbols[index].st_name, version, slot, is_weak}, context);
    }
  }
}

void elf_each_import(const LoadedModule *module, void (*visit)(Import import, void *context), void *context) {
  each_slot(module, false, visit, context);
}

void elf_each_reference(const LoadedModule *module, void (*visit)(Import import, void *context), void *context) {
  each_slot(module, true, visit, context);
}

const char *elf_soname(const LoadedModule *module) {
  Tables tables = read_tables(module);
  return tables.strings ? tables.strings + tables.soname : "";
}
