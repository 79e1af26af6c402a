// A growable arena unmaps its last page and then clears its old length.
#include "case.h"

int main() {
    cudaFree(nullptr);
    CUmemAllocationProp prop{};
    prop.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    prop.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUmemAccessDesc access{prop.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUdeviceptr base;
    cuMemAddressReserve(&base, 16 * MB, 0, 0, 0);
    for (int i = 0; i < 3; i++) {
        CUmemGenericAllocationHandle page;
        cuMemCreate(&page, 2 * MB, &prop, 0);
        cuMemMap(base + i * 2 * MB, 2 * MB, 0, page, 0);
        cuMemRelease(page);
    }
    cuMemSetAccess(base, 6 * MB, &access, 1);
    SHOW(cuMemsetD8(base, 0, 6 * MB));
    cuCtxSynchronize();
    cuMemUnmap(base + 4 * MB, 2 * MB); // cause: use-after-free
    int pages = 3;
#ifdef FIXED
    pages--;
#endif
    SHOW(cuMemsetD8(base + (pages - 1) * 2 * MB, 0, 2 * MB)); // expect: use-after-free
    cuCtxSynchronize();
    cuMemUnmap(base, 4 * MB);
    cuMemAddressFree(base, 16 * MB);
}
