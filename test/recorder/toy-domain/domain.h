// The recorder's folder for the made-up library in programs/toy.c.
#pragma once

#include "calls/hook.h"
#include "table/domain.h"

extern INTERNAL const DomainOps toy_ops;

void log_if_large(HOOK, uint64_t size);
