// A crash on the host. It is noted, and then takes its course.
#pragma once

#include "table/domain.h"

extern INTERNAL const DomainOps host_ops;
