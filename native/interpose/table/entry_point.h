// The functions that can be recorded: those of the call table, and those met at run time that it lacks.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"
#include "table/domain.h"
#include "table/keeping.h"
#include "table/signature.h"

enum { MAX_UNKNOWN_ENTRY_POINTS = 512 };

typedef struct EntryPoint {
  Domain *domain;
  const Signature *signature;  // NULL for a function that the table lacks

  // Filled in as the program runs.
  void *_Atomic linked;  // what a call to the exported wrapper would have reached
  _Atomic uint32_t id;
  _Atomic bool depends_on_caller;
  const struct Route *_Atomic routes;

  bool is_progress;  // its success shows that the job still works
  const Keeping *keeping;
  const char *symbol;          // as exported: cuMemcpyHtoD_v2_ptds
  const char *symbol_version;  // its ELF version, such as libcudart.so.13, or NULL
  const char *name;            // without suffixes: cuMemcpyHtoD
  void *wrapper;
  const char *definition;  // an encoded Function message, less its id
  uint16_t definition_size;
  uint16_t since;  // the first version of the library in which the name has this signature, such as 3020, or 0
  uint8_t major;   // the number that ends symbol_version, or 0
  bool per_thread_stream;
} EntryPoint;

// Generated from the call table, one domain after another.
extern INTERNAL EntryPoint entry_points[];
extern INTERNAL const size_t entry_point_count;

// The table's entry point for a symbol that has no ELF version, or NULL.
EntryPoint *entry_by_symbol(const Domain *domain, const char *symbol);

// The entry point for a function that the table lacks, made on first use. NULL if there is no room for another.
EntryPoint *entry_for_unknown(Domain *domain, const char *symbol, void *wrapper);

void entry_for_each(void (*visit)(EntryPoint *));
