// The blocks of a caching allocator. pytorch.c reports those of PyTorch's, and pools.c those of any other.
#pragma once

#include "table/domain.h"

enum { BLOCK_OUT_OF_MEMORY = 2 };

extern INTERNAL const DomainOps allocator_ops;
