#include "base/objects.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/signals.h"
#include "frames.h"

// glibc's struct dl_find_object, which the headers of releases before 2.35 lack.
typedef struct {
  uint64_t flags;
  const ElfW(Ehdr) * start;
  const void *end;
  const struct link_map *map;
  uint64_t rest[12];
} FoundObject;

typedef int FindObject(uintptr_t address, FoundObject *found);

static FindObject *_Atomic find_without_lock;

// A child that is forked while a thread is in dl_iterate_phdr inherits the loader's lock, held for ever. Forks
// therefore wait for our searches.
static pthread_rwlock_t searching = PTHREAD_RWLOCK_INITIALIZER;

static void stop_searches(void) { pthread_rwlock_wrlock(&searching); }
static void resume_searches(void) { pthread_rwlock_unlock(&searching); }
static void resume_searches_in_child(void) { searching = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER; }

__attribute__((constructor)) static void choose_search(void) {
  PRESERVE_ERRNO;
  find_without_lock = (FindObject *)dlvsym(RTLD_DEFAULT, "_dl_find_object", "GLIBC_2.35");
  if (!find_without_lock) dlerror();
  pthread_atfork(stop_searches, resume_searches, resume_searches_in_child);
}

typedef struct {
  bool (*accepts)(const Object *object, void *context);
  void *context;
  Object *object;
} Search;

static int try_object(struct dl_phdr_info *info, size_t size, void *data) {
  (void)size;
  Search *search = data;
  *search->object = (Object){info->dlpi_name, info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum};
  return search->accepts(search->object, search->context);
}

bool object_search(bool (*accepts)(const Object *object, void *context), void *context, Object *object) {
  HOLD_SIGNALS;
  if (pthread_rwlock_rdlock(&searching) != 0) return false;
  bool found = dl_iterate_phdr(try_object, &(Search){accepts, context, object});
  pthread_rwlock_unlock(&searching);
  return found;
}

static bool holds_address(const Object *object, void *address) {
  return object_segment_around(object, (uintptr_t)address).size != 0;
}

static bool find_with_lock(uintptr_t address, Object *object) {
  return object_search(holds_address, (void *)address, object);
}

// An executable with gaps between its segments is reported a segment at a time, without its header.
static bool starts_with_headers(const FoundObject *found) {
  const ElfW(Ehdr) *header = found->start;
  return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
         header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) <= (size_t)getpagesize();
}

typedef enum { FOUND, ABSENT, NEEDS_LOCK } Outcome;

static Outcome try_without_lock(uintptr_t address, Object *object) {
  FindObject *find = find_without_lock;
  if (!find) return NEEDS_LOCK;
  FoundObject found;
  if (find(address, &found) != 0) return ABSENT;
  if (!starts_with_headers(&found)) return NEEDS_LOCK;
  const void *segments = (const char *)found.start + found.start->e_phoff;
  *object = (Object){found.map->l_name, found.map->l_addr, segments, found.start->e_phnum};
  return FOUND;
}

bool object_find(uintptr_t address, Object *object) {
  Outcome outcome = try_without_lock(address, object);
  return outcome == NEEDS_LOCK ? find_with_lock(address, object) : outcome == FOUND;
}

static Bytes bytes_of(const Object *object, const ElfW(Phdr) * segment) {
  return (Bytes){(const uint8_t *)(object->bias + segment->p_vaddr), segment->p_memsz};
}

Bytes object_segment(const Object *object, uint32_t type) {
  for (size_t i = 0; i < object->segment_count; i++) {
    if (object->segments[i].p_type == type) return bytes_of(object, &object->segments[i]);
  }
  return (Bytes){0};
}

static const ElfW(Phdr) * loaded_segment(const Object *object, uintptr_t address) {
  for (const ElfW(Phdr) *segment = object->segments; segment < object->segments + object->segment_count; segment++) {
    if (segment->p_type == PT_LOAD && address - (object->bias + segment->p_vaddr) < segment->p_memsz) return segment;
  }
  return NULL;
}

Bytes object_segment_around(const Object *object, uintptr_t address) {
  const ElfW(Phdr) *segment = loaded_segment(object, address);
  return segment ? bytes_of(object, segment) : (Bytes){0};
}

bool object_is_writable_at(const Object *object, uintptr_t address) {
  const ElfW(Phdr) *segment = loaded_segment(object, address);
  return segment && segment->p_flags & PF_W;
}

Bytes constants_around(uintptr_t address) {
  Object object;
  const ElfW(Phdr) *segment = try_without_lock(address, &object) == FOUND ? loaded_segment(&object, address) : NULL;
  return segment && (segment->p_flags & (PF_R | PF_W)) == PF_R ? bytes_of(&object, segment) : (Bytes){0};
}

static size_t round_up(size_t size, size_t alignment) { return (size + alignment - 1) & ~(alignment - 1); }

static Bytes build_id_among(Bytes notes, size_t alignment) {
  for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= notes.size;) {
    ElfW(Nhdr) note;
    memcpy(&note, notes.start + at, sizeof note);
    size_t name = at + sizeof note;
    size_t contents = round_up(name + note.n_namesz, alignment);
    if (contents + note.n_descsz > notes.size) break;
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
        memcmp(notes.start + name, "GNU", sizeof "GNU") == 0) {
      return (Bytes){notes.start + contents, note.n_descsz};
    }
    at = round_up(contents + note.n_descsz, alignment);
  }
  return (Bytes){0};
}

Bytes object_build_id(const Object *object) {
  for (size_t i = 0; i < object->segment_count; i++) {
    const ElfW(Phdr) *segment = &object->segments[i];
    Bytes notes = bytes_of(object, segment);
    if (segment->p_type != PT_NOTE || !object_segment_around(object, (uintptr_t)notes.start).size) continue;
    Bytes id = build_id_among(notes, segment->p_align == 8 ? 8 : 4);
    if (id.size) return id;
  }
  return (Bytes){0};
}

LoadedModule object_module(const Object *object) {
  return (LoadedModule){object->name, object->bias, (const void *)object_segment(object, PT_DYNAMIC).start};
}

static uintptr_t page_of(const void *address) { return (uintptr_t)address & -(uintptr_t)ARCH_PAGE_SIZE; }

bool object_store(const Object *object, void **slot, void *function) {
  Bytes sealed = object_segment(object, PT_GNU_RELRO);
  uintptr_t page = page_of(slot);
  bool is_sealed = page >= page_of(sealed.start) && page < page_of(sealed.start + sealed.size);
  if (!object_is_writable_at(object, (uintptr_t)slot)) return false;
  if (is_sealed && mprotect((void *)page, ARCH_PAGE_SIZE, PROT_READ | PROT_WRITE) != 0) return false;
  __atomic_store_n(slot, function, __ATOMIC_RELEASE);
  if (is_sealed) mprotect((void *)page, ARCH_PAGE_SIZE, PROT_READ);
  return true;
}
