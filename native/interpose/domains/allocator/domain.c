#include "domains/allocator/domain.h"

const DomainOps allocator_ops = {0};
