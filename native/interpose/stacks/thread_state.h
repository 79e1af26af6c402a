#pragma once

typedef struct {
  char unused;
} StackThreadState;
