import type { Step } from '../model/view.js';
import type { Checker } from './rule.js';

/**
 * Whether an address that CUDA's host API does not know looks like one from a kernel's `malloc`. The device heap lies in
 * address space that the driver reserves without access, apart from the ranges that it allocates from for the host.
 */
export function isDeviceHeap({ model }: Checker, { call }: Step, address: number): boolean {
  const info = call.detail?.address;
  if (info?.region !== 'inaccessible' || info.memoryType !== 0 || model.order.launches === 0) return false;
  if (model.memory.reservations.at(address)) return false;
  const neighbour = model.memory.below(info.regionStart + info.regionSize);
  return !neighbour || neighbour.handle < info.regionStart;
}
