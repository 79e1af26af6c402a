/** The bytes that one side of a copy or memset covers, and what they must be. */
import { INVALID_VALUE } from '../codes.js';
import { isDead } from '../liveness.js';
import type { Model } from '../model.js';
import type { Allocation, Use } from '../state/memory.js';
import type { Step, TransferSide } from '../step.js';
import type { Outcome } from '../violation.js';
import { reachesPageable } from './locations.js';

/** What the function takes the address to be. */
export type Space = 'host' | 'device' | 'unified';

export interface TransferRegion {
  readonly kind: 'read' | 'write';
  readonly space: Space;
  readonly from: number;
  /** From the first byte to one past the last, gaps between rows included. */
  readonly span: number;
  /** Both 0 without gaps. */
  readonly pitch: number;
  readonly width: number;
}

export function linear(kind: TransferRegion['kind'], space: Space, from: number, span: number): TransferRegion {
  return { kind, space, from, span, pitch: 0, width: 0 };
}

/** The driver rounds allocations up to this, so an address in the remainder is surely nobody's. */
const ALIGNMENT = 512;
/** How many times its own size past an allocation's start an address is still taken to be an offset gone wrong. */
const OVERSHOOT = 16;
/** The driver's own allocations, which no call shows, lie in its fixed arenas or this close to those that it hands out. */
const ARENAS = { from: 2 ** 32, to: 2 ** 44 };
const NEIGHBOURHOOD = 2 ** 34;

/** States that the region must lie within live memory. Adds it to `uses` if the model follows that memory. */
export function checkRegion(model: Model, step: Step, region: TransferRegion, uses: Use[]): TransferSide {
  const { kind, from, span, pitch, width } = region;
  const allocation = model.memory.at(from);
  if (!allocation) return checkUnknown(model, step, region);
  if (allocation.ending) return checkDead(model, step, region, allocation);
  step.subject ??= allocation;
  const actsAs = allocation.actsAs === 'foreign' && region.space === 'device' ? allocation.kind : allocation.actsAs;
  const onDevice = !isOnHost(actsAs) && actsAs !== 'managed';
  if (allocation.uncertain || (region.space === 'host' && onDevice)) step.open = true;
  if (allocation.uncertain) return actsAs;
  const last = lastReached(model, allocation, from + span);
  if (from + span > last.end) {
    step.violate({
      kind: 'out-of-bounds',
      allocation: last,
      address: from,
      size: span,
      use: kind,
      outcome: [INVALID_VALUE],
    });
  } else if (!allocation.accessible || !last.accessible) {
    step.refuse(INVALID_VALUE, 'the range is mapped, but cuMemSetAccess has not made it accessible', allocation);
  } else uses.push({ kind, allocation, from, to: from + span, pitch, width, maybeEnd: false });
  return actsAs;
}

export function isOnHost(side: TransferSide | undefined): boolean {
  return side === 'pageable' || side === 'pinned' || side === 'registered';
}

/** What the driver does about dead memory that a call takes for the device's. */
export function deadOutcome({ onHost, lostWithContext, lingers, kind }: Allocation): Outcome {
  return onHost || lostWithContext || lingers || kind === 'global' ? 'undefined' : [INVALID_VALUE];
}

/** Whether the address is ordinary memory by now, for a device that can use that. A dead allocation's own first address is likelier stale. */
export function isOrdinaryAgain(model: Model, step: Step, dead: Allocation, address: number): boolean {
  const mayBeReused = (dead.kind === 'pinned' || dead.kind === 'managed') && address !== dead.handle;
  return (dead.kind === 'registered' || mayBeReused) && reachesPageable(model, step) === true;
}

/** Mappings that adjoin make one range. */
function lastReached(model: Model, first: Allocation, to: number): Allocation {
  let last = first;
  while (last.kind === 'mapped' && last.end < to) {
    const next = model.memory.liveAt(last.to);
    if (next?.kind !== 'mapped') break;
    last = next;
  }
  return last;
}

function checkDead(model: Model, step: Step, region: TransferRegion, allocation: Allocation): TransferSide {
  const { from: address, kind: use, space } = region;
  // Host addresses go back to the system, which can hand them out again as ordinary memory.
  const nowPageable =
    allocation.kind === 'registered' || (space !== 'device' && address !== allocation.handle && step.succeeded);
  if (nowPageable) {
    if (allocation.kind !== 'registered') step.open = true;
    return checkUnknown(model, step, region);
  }
  isDead(step, allocation);
  step.violate({
    kind: 'dead-memory',
    allocation,
    address,
    use,
    outcome: space === 'device' ? deadOutcome(allocation) : 'undefined',
  });
  return 'unknown';
}

/** The live device allocation that an address outside any seems to have overshot. */
function overshot(model: Model, address: number): Allocation | undefined {
  const allocation = model.memory.below(address);
  if (!allocation || allocation.ending || allocation.uncertain || allocation.onHost) return undefined;
  return address < allocation.handle + Math.max(ALIGNMENT, allocation.size * OVERSHOOT) ? allocation : undefined;
}

/** Whether an address outside any allocation is surely the program's ordinary memory, and out of the device's reach. */
function isPlainlyPageable(model: Model, step: Step, address: number): boolean {
  const { memory } = model;
  if (reachesPageable(model, step) !== false) return false;
  if ((address >= ARENAS.from && address < ARENAS.to) || !memory.knowsAnyIn(ARENAS.to, Number.POSITIVE_INFINITY))
    return false;
  return !memory.knowsAnyIn(address - NEIGHBOURHOOD, address + NEIGHBOURHOOD);
}

function checkUnknown(model: Model, step: Step, { from, span, space, kind }: TransferRegion): TransferSide {
  const reservation = model.memory.reservations.at(from);
  const allocation = overshot(model, from);
  if (from === 0) step.refuseNull(INVALID_VALUE, kind === 'read' ? 'source' : 'destination');
  else if (reservation) step.refuse(INVALID_VALUE, 'the address is reserved, but nothing is mapped there', reservation);
  else if (space !== 'device' && !(allocation && step.failed)) {
    // Ordinary memory can lie just above an allocation. Only a failure tells that from an offset gone wrong.
    if (allocation) step.open = true;
    return 'pageable';
  } else if (allocation) {
    const inRemainder = space === 'device' && from < Math.ceil(allocation.end / ALIGNMENT) * ALIGNMENT;
    const outcome = inRemainder ? [INVALID_VALUE] : 'open';
    step.violate({ kind: 'out-of-bounds', allocation, address: from, size: span, use: kind, outcome });
  } else {
    const outcome = isPlainlyPageable(model, step, from) ? [INVALID_VALUE] : 'open';
    step.violate({ kind: 'unknown-pointer', address: from, use: kind, outcome });
  }
  return 'unknown';
}
