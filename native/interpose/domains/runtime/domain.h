// The shared CUDA runtime. A static one is seen only through its driver calls.
#pragma once

#include "table/domain.h"

extern INTERNAL const DomainOps runtime_ops;
