// Nothing here follows one of Python's pointers, or calls it: the interpreter may be finalising, or unloaded.
//
// 1. Walk the chain of frames, and copy the names and find the line of each that is not known.
// 2. Walk it again, several times. Keep the outer frames that never changed, and the next if only its instruction did.
//    Whatever lies further in may be torn, and is dropped. The frames that are kept have kept their code alive.
// 3. Only then define the names.
#include "samples/python.h"

#include <string.h>

#include "base/fork.h"
#include "base/hash.h"
#include "base/peek.h"
#include "stacks/cache.h"
#include "stacks/intern.h"
#include "stacks/python/code.h"
#include "stacks/python/serials.h"
#include "stacks/python/stack.h"
#include "stacks/site.h"

enum {
  MAX_LINKS = 2 * MAX_PYTHON_FRAMES,  // each entry from C adds one
  MAX_OBJECT_SIZE = 256,
  CHECKING_WALKS = 3,
  PAGES = 8,
  NAMES_ROOM = 256 << 10,
  TABLE_ROOM = 256 << 10,
  // CO_GENERATOR, CO_COROUTINE and CO_ASYNC_GENERATOR.
  RESUMABLE_CODE = 0x2a0,
};

typedef struct {
  _Alignas(void *) char bytes[MAX_OBJECT_SIZE];
} Copy;

typedef struct {
  const char *address, *code;
  uintptr_t instruction;  // as the frame holds it
  int32_t bytecode_copy;
  uint8_t owner;
} Link;

// Innermost first.
typedef struct {
  uint32_t count;
  Link links[MAX_LINKS];
} Chain;

typedef union {
  PythonLocation location;
  CacheValue cached;
} Known;

typedef struct {
  bool is_shown;
  uint64_t key;
  Known known;  // without a code, the names are still to be defined
  PythonString function, file;
} Reading;

DEFINE_CACHE(locations, 12);
static bool has_locations;

// Frames lie side by side, so a walk takes few system calls, and sees most of them at one instant.
static struct {
  const char *address;
  char bytes[ARCH_PAGE_SIZE];
} pages[PAGES];

static struct {
  size_t used;
  char bytes[NAMES_ROOM];
} names;

static bool peek_by_page(Copy *to, const char *from, size_t size) {
  size_t offset = (uintptr_t)from % ARCH_PAGE_SIZE;
  if ((uintptr_t)from < ARCH_PAGE_SIZE) return false;
  if (offset + size > ARCH_PAGE_SIZE) return peek(to, from, size);
  __auto_type page = &pages[(uintptr_t)from / ARCH_PAGE_SIZE % PAGES];
  if (page->address != from - offset)
    page->address = peek(page->bytes, from - offset, ARCH_PAGE_SIZE) ? from - offset : NULL;
  if (page->address) memcpy(to, page->bytes + offset, size);
  return page->address;
}

static const char *peek_pointer(const char *object, size_t offset) {
  const char *pointer;
  return peek(&pointer, (const char *)((uintptr_t)object + offset), sizeof pointer) ? pointer : NULL;
}

// A state that was freed may have become another thread's.
static const char *top_frame(const PythonLayout *layout, PythonThread thread) {
  Copy state;
  if (!peek(&state, thread.state, layout->thread.id + sizeof thread.handle)) return NULL;
  if (size_at(state.bytes, layout->thread.id) != thread.handle) return NULL;
  const char *frame = pointer_at(state.bytes, layout->thread.frame);
  return frame && layout->thread.has_c_frame ? peek_pointer(frame, layout->thread.frame_in_c_frame) : frame;
}

// Leaves the chain empty if it is broken.
static void walk(const PythonLayout *layout, PythonThread thread, Chain *chain) {
  for (size_t i = 0; i < PAGES; i++) pages[i].address = NULL;
  uint8_t owner = layout->frame.owner, instruction = layout->frame.instruction;
  chain->count = 0;
  Copy copy;
  const char *frame = copy.bytes;
  for (const char *at = top_frame(layout, thread); at && chain->count < MAX_LINKS;
       at = pointer_at(frame, layout->frame.previous)) {
    if (!peek_by_page(&copy, at, owner ? owner + 1u : instruction + sizeof(int32_t))) return (void)(chain->count = 0);
    chain->links[chain->count++] = (Link){
        .address = at,
        .code = (const char *)(size_at(frame, layout->frame.code) & ~(size_t)REFERENCE_TAGS),
        .instruction = owner ? size_at(frame, instruction) : (uintptr_t)int_at(frame, instruction),
        .bytecode_copy = layout->frame.bytecode_copy ? int_at(frame, layout->frame.bytecode_copy) : 0,
        .owner = owner ? (uint8_t)frame[owner] : 0,
    };
  }
}

// How many of the outermost links are the same calls in both.
static uint32_t count_alike(const Chain *first, const Chain *second) {
  uint32_t count = 0;
  while (count < first->count && count < second->count) {
    const Link *one = &first->links[first->count - 1 - count], *other = &second->links[second->count - 1 - count];
    if (one->address != other->address || one->code != other->code) break;
    count++;
    if (one->instruction != other->instruction) break;
  }
  return count;
}

// As in stacks/python/stack.c, -1 for a frame that is still being set up.
static intptr_t instruction_of(const PythonLayout *layout, const Link *link, const char *code) {
  if (!layout->frame.owner) return (intptr_t)link->instruction;
  const char *bytecode = link->code + layout->code.size;
  if (link->bytecode_copy) {
    size_t offset = sizeof(size_t) + (size_t)link->bytecode_copy * sizeof(char *);
    bytecode = peek_pointer(pointer_at(code, layout->code.bytecode_copies), offset);
  }
  intptr_t index = (intptr_t)(link->instruction - (uintptr_t)bytecode) / CODE_UNIT;
  bool started = link->owner == OWNER_GENERATOR || index >= int_at(code, layout->code.first_traceable);
  return started && index < (intptr_t)length_of(layout, code) ? index : -1;
}

static bool copy_string(const PythonLayout *layout, const char *object, PythonString *string) {
  Copy header = {0};
  if (!peek(&header, object, layout->string.ascii_size)) return false;
  // A string that is not compact is longer, and says where its characters are.
  bool is_compact = python_string_state(layout, header.bytes) & STRING_COMPACT;
  if (!is_compact && !peek(&header, object, layout->string.compact_size + sizeof(void *))) return false;
  *string = python_string(layout, header.bytes);
  const char *characters = is_compact ? object + (string->characters - header.bytes) : string->characters;
  size_t size = string->length * string->width;
  if (string->width > sizeof(uint32_t) || size > NAMES_ROOM - names.used) return false;
  string->characters = names.bytes + names.used;
  names.used += size;
  return peek(names.bytes + names.used - size, characters, size);
}

static bool find_line(const PythonLayout *layout, const char *code, uint32_t instruction, uint32_t *line) {
  static uint8_t contents[TABLE_ROOM];
  const char *table = pointer_at(code, layout->code.line_table);
  size_t size = (size_t)peek_pointer(table, layout->object_header);
  if (size > TABLE_ROOM) size = TABLE_ROOM;
  if (!size || !peek(contents, python_bytes_contents(layout, table), size)) return false;
  *line = python_code_line(layout, code, (Bytes){contents, size}, instruction).line;
  return true;
}

// A generator that has just yielded has no caller, and so passes for the outermost frame.
static bool is_resumable(const PythonLayout *layout, const Link *link, const char *code) {
  if (layout->frame.owner) return link->owner == OWNER_GENERATOR;
  return int_at(code, layout->code.first_line - sizeof(int32_t)) & RESUMABLE_CODE;
}

static bool read_link(const Interpreter *interpreter, const Link *link, bool is_outermost, Reading *reading) {
  const PythonLayout *layout = interpreter->layout;
  *reading = (Reading){0};
  if (link->owner >= FIRST_SHIM_OWNER) return true;
  Copy copy;
  const char *code = copy.bytes;
  if (!peek(&copy, link->code, layout->code.size)) return false;
  if (pointer_at(code, layout->object_header - sizeof(void *)) != interpreter->code_type) return false;
  if (is_outermost && is_resumable(layout, link, code)) return false;
  intptr_t instruction = instruction_of(layout, link, code);
  if (instruction < 0) return true;

  reading->is_shown = true;
  uint64_t serial = serial_of(layout, layout->code.version ? code : link->code);
  uint64_t parts = hash_pair(size_at(code, layout->code.name), size_at(code, layout->code.line_table));
  reading->key = hash_pair(parts ^ (uintptr_t)link->code, serial << 32 | (uint32_t)instruction) | 1;
  if (cache_find(locations, reading->key, capture_epoch, &reading->known.cached)) return true;
  reading->known = (Known){0};
  return copy_string(layout, pointer_at(code, layout->code.name), &reading->function) &&
         copy_string(layout, pointer_at(code, layout->code.file), &reading->file) &&
         find_line(layout, code, (uint32_t)instruction, &reading->known.location.line);
}

static PythonLocation define(Reading *reading) {
  if (reading->known.location.code) return reading->known.location;
  reading->known.location.code = python_code_intern(reading->function, reading->file);
  has_locations = true;
  if (reading->known.location.code) cache_store(locations, reading->key, capture_epoch, reading->known.cached);
  return reading->known.location;
}

uint32_t sample_python(PythonThread thread) {
  static Chain chain, again;
  static Reading readings[MAX_LINKS];  // outermost first
  static PythonFrames frames;
  const PythonLayout *layout = thread.interpreter->layout;
  capture_epoch = definition_epoch();
  names.used = 0;

  walk(layout, thread, &chain);
  uint32_t sound = 0;
  for (; sound < chain.count; sound++) {
    bool is_outermost = sound == 0 && chain.count < MAX_LINKS;
    if (!read_link(thread.interpreter, &chain.links[chain.count - 1 - sound], is_outermost, &readings[sound])) break;
  }
  for (int i = 0; sound && i < CHECKING_WALKS; i++) {
    walk(layout, thread, &again);
    uint32_t alike = count_alike(&chain, &again);
    if (alike < sound) sound = alike;
  }

  frames.count = 0;
  while (sound-- && frames.count < MAX_PYTHON_FRAMES) {
    if (!readings[sound].is_shown) continue;
    PythonLocation location = define(&readings[sound]);
    frames.codes[frames.count] = location.code;
    frames.lines[frames.count++] = location.line;
  }
  return frames.count ? site_of_python_stack(python_stack_of_lines(&frames)) : 0;
}

static void forget_locations(void) {
  if (has_locations) cache_clear(locations);
  has_locations = false;
}
RESET_AFTER_FORK(forget_locations);
