/** What the pointers among a kernel's parameters say. They are evidence, not proof: see docs/model.md. */
import type { Call } from '../../../trace/call.js';
import type { Allocation } from '../memory.js';
import type { Model } from '../model.js';
import { type Use, useOf } from '../races.js';
import type { Step } from '../step.js';

/** Larger structures are mostly tables of which a part is filled in; the rest holds whatever the stack held before. */
const TRUSTED_STRUCTURE_BYTES = 128;

/** The size of the parameter that holds this byte of the parameter buffer; Infinity if that is not known. */
function parameterSize({ kernel }: Call, offset: number): number {
  const offsets = kernel?.paramOffsets ?? [];
  let index = offsets.length - 1;
  while (index >= 0 && (offsets[index] as number) > offset) index--;
  return kernel?.paramSizes[index] ?? Number.POSITIVE_INFINITY;
}

/** Whether another of the launch's pointers lies in an allocation that ends at this address. */
function endsNeighbour(model: Model, items: readonly number[], address: number): boolean {
  const neighbour = model.memory.liveAt(address - 1);
  if (neighbour?.end !== address) return false;
  return items.some((value, index) => index % 2 === 1 && value >= neighbour.handle && value < address);
}

function noteManagedUse(step: Step, allocation: Allocation): void {
  const [home, device] = [allocation.context?.device, step.home?.device];
  if (!home || !device) return;
  if (home === device) allocation.usedAtHome ??= step.call;
  else allocation.usedAbroad ??= step.call;
}

/** States that the kernel should be given no dead memory, and returns the live memory that it is given. */
export function checkArguments(model: Model, step: Step): Use[] {
  const { call } = step;
  const { items } = call;
  const uses: Use[] = [];
  let accused = false;
  for (let index = 0; index + 1 < items.length; index += 2) {
    const offset = items[index] as number;
    const address = items[index + 1] as number;
    const allocation = model.memory.at(address);
    if (!allocation || allocation.uncertain) continue;
    if (allocation.kind === 'managed') noteManagedUse(step, allocation);
    const size = parameterSize(call, offset);
    if (size > TRUSTED_STRUCTURE_BYTES) continue;
    if (address === allocation.handle && endsNeighbour(model, items, address)) continue;
    if (!allocation.ending) {
      const previous = items[index - 2] === offset - 8 ? (items[index - 1] as number) : 0;
      uses.push(
        useOf('argument', allocation, address, address + 1, previous >= allocation.handle && previous < address),
      );
    } else if (!accused && isStillItsAddress(allocation, address, size)) {
      accused = model.isDead(step, allocation);
      step.violate({ kind: 'dead-memory', allocation, address, use: 'argument', outcome: 'accepts' });
    }
  }
  return uses;
}

/** Host addresses can come back as ordinary memory, and structures often carry those along unused. */
function isStillItsAddress(allocation: Allocation, address: number, parameterBytes: number): boolean {
  if (allocation.kind === 'registered') return parameterBytes === 8 && address === allocation.handle;
  return allocation.kind !== 'pinned' || parameterBytes === 8 || address === allocation.handle;
}
