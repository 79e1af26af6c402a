// One API whose calls are recorded. Its data comes from src/api/domains.ts and its code from domains/NAME. Code outside
// that folder asks an entry point's domain what it needs to know, and names none.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"
#include "base/elf.h"

struct Call;
struct Domain;
struct EntryPoint;
struct Thread;

// In every domain.
enum { RESULT_SUCCESS = 0 };

// For a domain that lacks a kind of result.
enum { NO_RESULT = INT32_MIN };

// What domains/NAME/domain.c supplies as NAME_ops. Any of the functions may be NULL.
typedef struct {
  // What a wrapper returns if no loaded library has its function: in place of a result code, and in place of a string.
  int missing_result;
  const char *missing_message;

  // A weak reference to a function that no loaded library has stays null: see resolve/weak.h.
  bool hides_missing;

  // Its calls come where no library may be called, so they go without a context that is not known already.
  bool asks_nothing;

  // Runs once for each raw file, when the first of the domain's functions is defined. Not under the recorder lock.
  void (*on_first_use)(void);

  // Run on a thread as it gets its state in the recorder, and as it exits. Not under the recorder lock.
  void (*begin_thread)(void);
  void (*end_thread)(void);

  // Runs after each of the domain's logged calls until it sets Domain.is_described, to define the library's properties.
  void (*describe)(const struct Call *call);

  // Runs after each logged call whose result is one of Domain.faults.
  void (*on_fault)(void);

  // The entry point that `module` exports as `symbol`, or NULL. For a domain where the name alone does not tell.
  struct EntryPoint *(*find_entry)(struct Domain *domain, const char *symbol, const LoadedModule *module);

  // For a library of which a process may hold several copies: whether a linked call's target depends on who calls, and
  // if so the target for the caller at this address. The first is asked once for each entry point.
  bool (*depends_on_caller)(const struct EntryPoint *entry);
  void *(*function_for_caller)(const struct EntryPoint *entry, const void *caller);

  // The thread's current context, when CallThreadState does not know it. At most one domain has this.
  uint64_t (*current_context)(struct Thread *thread);
} DomainOps;

typedef struct Domain {
  const char *name;
  const char *prefix;        // of its functions, where a capital follows: cu
  const char *library;       // what its library's soname begins with: libcuda.so
  const char *library_stem;  // the same without .so, which renamed copies begin with too
  const DomainOps *ops;
  struct EntryPoint *entries;  // its part of entry_points
  size_t entry_count;
  int latest_version;  // the highest EntryPoint.since among them
  int not_ready;       // the result of a poll that means "not yet", or NO_RESULT
  const int *faults;   // the results that every later call repeats, ending with 0
  bool forwards;       // it only passes its calls on to another domain
  bool is_reported;    // it has no wrappers: see calls/report.h

  // Filled in as the program runs, and cleared after a fork.
  _Atomic bool is_used;
  _Atomic bool is_described;
} Domain;

// Generated.
extern INTERNAL Domain domains[];
extern INTERNAL const size_t domain_count;

// The domain that a function of this name would belong to, or NULL: one for cuInit, cudaMalloc or __cudaLaunchKernel,
// but none for cublasCreate. It calls no other library, so it works before sanitizers have started.
Domain *domain_of_symbol(const char *symbol);

bool is_library_of(const Domain *domain, const LoadedModule *module);

static inline bool domain_is_fault(const Domain *domain, int result) {
  const int *fault = domain->faults;
  while (*fault && *fault != result) fault++;
  return *fault;
}
