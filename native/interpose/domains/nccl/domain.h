// NCCL, where it is a shared library. A static one is seen only through its driver calls.
#pragma once

#include "domains/nccl/communicators.h"
#include "domains/nccl/operations.h"
#include "table/entry_point.h"

extern INTERNAL const DomainOps nccl_ops;

// What the wrappers call in place of call_forward.
int nccl_forward(EntryPoint *entry, uint64_t *args, const void *caller);
