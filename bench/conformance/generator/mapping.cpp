// Virtual memory: reservations of a few granules, and physical allocations of one granule each.
#include "actions.h"

namespace {

constexpr size_t kGranule = 2 << 20;
constexpr size_t kSlots = 3;
constexpr CUmemLocation kDevice = {CU_MEM_LOCATION_TYPE_DEVICE, 0};

LiveSet<Handle<CUdeviceptr>> reservations(2);
LiveSet<Handle<CUmemGenericAllocationHandle>> physicals(3);

size_t pickLength() { return misuse() ? oneOf<size_t>({0, 4096, kGranule / 2}) : kGranule; }

// The start of a granule that the device is not using, with its mapping if it has one; 0 if none was found.
CUdeviceptr pickSlot(std::shared_ptr<Buffer> &mapping) {
  auto reservation = reservations.pick();
  if (!reservation) return 0;
  CUdeviceptr address = reservation->handle + kGranule * below(kSlots);
  mapping = bufferAt(address);
  return mapping && (mapping->held || !borrow(mapping)) ? 0 : address;
}

void grantAccess(CUdeviceptr address, size_t length) {
  CUmemAccessDesc access = {kDevice, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CALL(cuMemSetAccess, address, length, &access, 1);
}

}  // namespace

ACTION(mapping, reserve, 1) {
  CUdeviceptr base;
  size_t size = misuse() ? oneOf({0, 1000}) : kSlots * kGranule;
  if (!reservations.full() && CALL(cuMemAddressReserve, &base, size, 0, 0, 0)) reservations.add(nullptr)->handle = base;
}

ACTION(mapping, freeReservation, 1) {
  auto reservation = reservations.pick();
  if (!reservation) return;
  CUdeviceptr base = reservation->handle + (misuse() ? kGranule : 0);
  if (CALL(cuMemAddressFree, base, misuse() ? kGranule : kSlots * kGranule)) reservations.forget(reservation);
}

ACTION(mapping, createPhysical, 1) {
  CUmemAllocationProp properties = {};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = kDevice;
  CUmemGenericAllocationHandle handle;
  if (!physicals.full() && CALL(cuMemCreate, &handle, pickLength(), &properties, 0)) {
    physicals.add(nullptr)->handle = handle;
  }
}

ACTION(mapping, releasePhysical, 1) {
  auto physical = chance(40) ? physicals.pick() : nullptr;
  if (physical && CALL(cuMemRelease, physical->handle)) physicals.forget(physical);
}

ACTION(mapping, map, 2) {
  std::shared_ptr<Buffer> mapping;
  CUdeviceptr address = pickSlot(mapping);
  auto physical = physicals.pick();
  size_t length = pickLength();
  if (!address || !physical || (mapping && !misuse())) return;
  if (!CALL(cuMemMap, address, length, 0, physical->handle, 0)) return;
  addBuffer(Memory::mapped, address, length, nullptr);
  if (!misuse()) grantAccess(address, length);
}

ACTION(mapping, setAccess, 1) {
  std::shared_ptr<Buffer> mapping;
  if (CUdeviceptr address = pickSlot(mapping)) grantAccess(address, pickLength());
}

ACTION(mapping, unmap, 2) {
  std::shared_ptr<Buffer> mapping;
  CUdeviceptr address = pickSlot(mapping);
  if (address && CALL(cuMemUnmap, address, pickLength()) && mapping) retire(mapping);
}
