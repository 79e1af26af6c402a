// The values of CUresult that hand-written code needs, so that building takes no toolkit.
#pragma once

enum {
  CUDA_ERROR_NOT_INITIALIZED = 3,
  CUDA_ERROR_DEINITIALIZED = 4,
  CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND = 302,
  CUDA_ERROR_NOT_FOUND = 500,
};
