#include "base/symbol_table.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "base/pointers.h"
#include "base/system.h"

static Bytes part_of(Bytes file, uint64_t offset, uint64_t size) {
  return offset <= file.size && size <= file.size - offset ? (Bytes){file.start + offset, size} : (Bytes){0};
}

static Bytes map_file(const char *path) {
  int fd = system_open(path, O_RDONLY);
  if (fd < 0) return (Bytes){0};
  struct stat status;
  void *start =
      system_stat(fd, &status) ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
  system_close(fd);
  return start == MAP_FAILED ? (Bytes){0} : (Bytes){start, (size_t)status.st_size};
}

static Bytes section_headers(Bytes file, const Object *object) {
  if (file.size < sizeof(ElfW(Ehdr))) return (Bytes){0};
  const ElfW(Ehdr) *header = (const void *)file.start;
  Bytes segments = part_of(file, header->e_phoff, object->segment_count * sizeof(ElfW(Phdr)));
  if (!segments.size || memcmp(segments.start, object->segments, segments.size) != 0) return (Bytes){0};
  return part_of(file, header->e_shoff, header->e_shnum * sizeof(ElfW(Shdr)));
}

// Leaves both empty unless every name ends within `names`.
static void find_tables(Bytes file, const Object *object, Bytes *symbols, Bytes *names) {
  Bytes headers = section_headers(file, object);
  const ElfW(Shdr) *sections = (const void *)headers.start;
  size_t count = headers.size / sizeof *sections;
  for (size_t i = 0; i < count; i++) {
    if (sections[i].sh_type != SHT_SYMTAB || sections[i].sh_link >= count) continue;
    const ElfW(Shdr) *strings = &sections[sections[i].sh_link];
    Bytes found = part_of(file, strings->sh_offset, strings->sh_size);
    if (!found.size || found.start[found.size - 1] != 0) return;
    *symbols = part_of(file, sections[i].sh_offset, sections[i].sh_size);
    *names = found;
  }
}

void *symbol_table_search(const Object *object, const char *prefix,
                          bool (*accepts)(const char *name, void *function, void *context), void *context) {
  Bytes file = map_file(object->name), symbols = {0}, names = {0};
  if (!file.size) return NULL;
  find_tables(file, object, &symbols, &names);
  const ElfW(Sym) *table = (const void *)symbols.start;
  size_t length = strlen(prefix);
  void *found = NULL;
  for (size_t i = 0; i < symbols.size / sizeof *table && !found; i++) {
    if (ELF64_ST_TYPE(table[i].st_info) != STT_FUNC || table[i].st_name >= names.size) continue;
    const char *name = (const char *)names.start + table[i].st_name;
    void *function = pointer_to(object->bias + table[i].st_value);
    if (strncmp(name, prefix, length) == 0 && accepts(name, function, context)) found = function;
  }
  munmap((void *)file.start, file.size);
  return found;
}
