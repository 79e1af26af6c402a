#include "stacks/python/serials.h"

typedef void Destructor(void *object);

_Atomic uint32_t code_frees[FREE_COUNTERS];
static Destructor *_Atomic wrapped;

static void count_and_free(void *code) {
  ++*code_frees_at(code);
  wrapped(code);
}

// The destructor is wrapped once. If something replaces the wrapper, or a second Python appears, there are no serials.
bool serials_are_kept(const PythonLayout *layout, const char *code) {
  if (layout->code.version) return true;
  // An object's header ends with its type. A type's length, name and two sizes precede its destructor.
  const char *type = pointer_at(code, layout->object_header - sizeof(void *));
  Destructor *_Atomic *slot = (void *)(type + layout->object_header + 4 * sizeof(size_t));
  Destructor *present = *slot, *none = NULL;
  if (likely(present == count_and_free)) return true;
  if (!wrapped && atomic_compare_exchange_strong(&wrapped, &none, present)) *slot = count_and_free;
  return false;
}
