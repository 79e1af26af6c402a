// What routes.c and the processor's assembly code must agree on.
#pragma once

#define MAX_ROUTES 4096
#define ROUTE_SIZE 48
#define THUNK_SIZE 16
#define ROUTE_BITS 16
