// The cheapest use of CUPTI that sees every call: it buffers API records and drops them. The driver loads this library
// when CUDA_INJECTION64_PATH names it.
#include <cupti.h>

#include <cstdlib>

static void provide_buffer(uint8_t **buffer, size_t *size, size_t *max_records) {
  *size = 8 << 20;
  *buffer = static_cast<uint8_t *>(malloc(*size));
  *max_records = 0;
}

static void drop_buffer(CUcontext, uint32_t, uint8_t *buffer, size_t, size_t) { free(buffer); }

extern "C" int InitializeInjection() {
  // Carrying on without CUPTI would pass off a bare run as this one.
  if (cuptiActivityRegisterCallbacks(provide_buffer, drop_buffer) || cuptiActivityEnable(CUPTI_ACTIVITY_KIND_DRIVER) ||
      cuptiActivityEnable(CUPTI_ACTIVITY_KIND_RUNTIME)) {
    abort();
  }
  return 1;
}
