#pragma once

typedef struct {
  char unused;
} CallThreadState;
