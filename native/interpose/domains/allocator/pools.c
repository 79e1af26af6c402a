// Any pool can describe its blocks, as regions of NVTX's memory extension.
#include "calls/report.h"
#include "domains/driver/devices.h"
#include "log/sources.h"
#include "nvtx/regions.h"

static void report_region(RegionChange change, uint64_t address, uint64_t size) {
  if (!source_is_on(SOURCE_BLOCKS) || !driver_is_initialised()) return;
  if (change == REGION_BEGINS) REPORT(blockRegister, RESULT_SUCCESS, address, size);
  if (change == REGION_IS_RESIZED) REPORT(blockResize, RESULT_SUCCESS, address, size);
  if (change == REGION_ENDS) REPORT(blockUnregister, RESULT_SUCCESS, address, size);
}

__attribute__((constructor)) static void listen_for_regions(void) { region_listener = report_region; }
