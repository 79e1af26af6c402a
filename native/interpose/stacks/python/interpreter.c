#include "stacks/python/interpreter.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "base/elf.h"
#include "base/lock.h"
#include "log/definitions.h"
#include "stacks/modules.h"

// Bound only if the program started with Python in it.
extern EXPORT void *PyGILState_GetThisThreadState(void) __attribute__((weak));

enum { MAX_INTERPRETERS = 16 };

typedef struct {
  unsigned major;
  unsigned minor;
  bool is_final;
  char text[32];
} Release;

static Interpreter interpreters[MAX_INTERPRETERS];
static _Atomic size_t interpreter_count;
static _Atomic uint32_t resident_module;

static Release release_of(const LoadedModule *symbols) {
  Release release = {0};
  const char *(*get_version)(void) = elf_function(symbols, "Py_GetVersion", NULL);
  if (!get_version) return release;
  const char *version = get_version();
  memcpy(release.text, version, strnlen(version, sizeof release.text - 1));
  release.text[strcspn(release.text, " ")] = '\0';
  char *rest;
  release.major = (unsigned)strtoul(release.text, &rest, 10);
  if (*rest == '.') release.minor = (unsigned)strtoul(rest + 1, &rest, 10);
  // Structures still move in alphas and betas.
  release.is_final = !strpbrk(rest, "ab");
  return release;
}

// The size of a code object gives away builds whose objects have extra fields, such as those that trace references.
static bool code_size_agrees(const LoadedModule *symbols, const PythonLayout *layout) {
  const char *code_type = elf_variable(symbols, "PyCode_Type");
  size_t basic_size_offset = layout->object_header + 2 * sizeof(void *);
  return code_type && size_at(code_type, basic_size_offset) == layout->code.size;
}

static const PythonLayout *layout_of(const LoadedModule *symbols, const Release *release) {
  if (release->major != 3 || !release->is_final) return NULL;
  bool frames_hold_handles = elf_function(symbols, "_Py_stackref_get_object", NULL);
  bool free_threaded = elf_function(symbols, "_Py_DecRefShared", NULL);
  const PythonLayout *layout = python_layout(release->minor, free_threaded);
  return layout && !frames_hold_handles && code_size_agrees(symbols, layout) ? layout : NULL;
}

static const Interpreter *interpreter_in(uint32_t module) {
  size_t count = interpreter_count;
  for (size_t i = 0; i < count; i++) {
    if (interpreters[i].module == module) return &interpreters[i];
  }
  return NULL;
}

static void add_interpreter(const LoadedModule *symbols, uint32_t module, void *thread_state) {
  Release release = release_of(symbols);
  define_property("python.version", release.text);
  void *is_finalizing = elf_function(symbols, "Py_IsFinalizing", NULL);
  if (!is_finalizing) is_finalizing = elf_function(symbols, "_Py_IsFinalizing", NULL);
  const PythonLayout *layout = is_finalizing ? layout_of(symbols, &release) : NULL;
  const char *code_type = elf_variable(symbols, "PyCode_Type");
  interpreters[interpreter_count] = (Interpreter){layout, thread_state, is_finalizing, code_type, module};
  interpreter_count++;
}

void interpreter_look_in(const Object *object, uint32_t module) {
  const LoadedModule symbols = object_module(object);
  void *thread_state = elf_function(&symbols, "PyGILState_GetThisThreadState", NULL);
  if (!thread_state || !module || interpreter_in(module)) return;
  recorder_lock();
  if (!interpreter_in(module) && interpreter_count < MAX_INTERPRETERS) add_interpreter(&symbols, module, thread_state);
  recorder_unlock();
}

// For stacks that end early, in generated code or at the depth limit, before they reach the interpreter.
static const Interpreter *resident_interpreter(void) {
  if (!PyGILState_GetThisThreadState) return NULL;
  Object object;
  if (!resident_module && object_find((uintptr_t)PyGILState_GetThisThreadState, &object)) {
    PRESERVE_ERRNO;
    uint32_t module = module_intern(&object);
    interpreter_look_in(&object, module);
    resident_module = module;
  }
  return interpreter_in(resident_module);
}

const Interpreter *interpreter_for(const NativeFrames *frames) {
  const Interpreter *found = NULL;
  for (uint32_t i = 0; interpreter_count && !found && i < frames->count; i++)
    found = interpreter_in(frames->modules[i]);
  if (!found) found = resident_interpreter();
  if (!found || !found->layout) return NULL;
  // Between two of its own instructions, the interpreter's frames may be half made.
  bool was_interrupted = frames->interrupted && frames->interrupted < frames->count &&
                         frames->modules[frames->interrupted] == found->module;
  return was_interrupted ? NULL : found;
}

void interpreters_reset(void) {
  interpreter_count = 0;
  resident_module = 0;
}
