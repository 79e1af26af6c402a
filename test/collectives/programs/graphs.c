#include "graphs.h"

#include <stdlib.h>

// A stream has one capture at a time, so its handle serves as the id.
CUresult cuStreamGetCaptureInfo(CUstream stream, int *status, uint64_t *id) {
  *id = (uintptr_t)stream;
  return cuStreamIsCapturing(stream, status);
}

CUresult cuGraphInstantiateWithFlags(void **executable, void *graph, unsigned long long flags) {
  *executable = malloc(1);
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(void *executable, CUstream stream) { return CUDA_SUCCESS; }
