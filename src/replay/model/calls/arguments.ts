/** What the pointers among a kernel's parameters say. They are evidence, not proof: see docs/model.md. */
import { isTrusted, parameterSize } from '../kernel-pointers.js';
import type { Allocation } from '../memory.js';
import type { Model } from '../model.js';
import { argumentUse, touchByArgument, type Use } from '../races.js';
import type { Step } from '../step.js';

/** Whether the address ends an allocation in which another of the launch's pointers lies. */
function endsNeighbour(model: Model, items: readonly number[], address: number): boolean {
  let highestBelow = 0;
  for (let index = 1; index < items.length; index += 2) {
    const other = items[index] as number;
    if (other < address && other > highestBelow) highestBelow = other;
  }
  return highestBelow > 0 && model.memory.liveAt(highestBelow)?.end === address;
}

function noteManagedUse(step: Step, allocation: Allocation): void {
  const [home, device] = [allocation.context?.device, step.home?.device];
  if (!home || !device) return;
  if (home === device) allocation.usedAtHome ??= step.call;
  else allocation.usedAbroad ??= step.call;
}

/** States that the kernel should not be given this dead memory, unless the pointer may well be a leftover. */
function checkDead(model: Model, step: Step, allocation: Allocation, index: number): void {
  const { call } = step;
  const address = call.items[index + 1] as number;
  const isDirect = parameterSize(call, index) === 8;
  const isBase = address === allocation.handle;
  const doubtful = !isTrusted(call, index);
  if (doubtful && (!isBase || model.process.properties.has('python.version'))) return;
  // Host addresses can come back as ordinary memory, and structures often carry those along unused.
  if (allocation.kind === 'registered' ? !(isDirect && isBase) : allocation.onHost && !isDirect && !isBase) return;
  if (isBase && endsNeighbour(model, call.items, address)) return;
  model.isDead(step, allocation);
  step.violate({ kind: 'dead-memory', allocation, address, use: 'argument', doubtful, outcome: 'accepts' });
}

/**
 * Checks the memory that a kernel is given. For a launch that was submitted it notes the accesses; for a graph's node
 * it adds them to `uses`.
 */
export function checkArguments(model: Model, step: Step, uses?: Use[]): void {
  const { call, work } = step;
  const { items } = call;
  for (let index = 0; index + 1 < items.length; index += 2) {
    const address = items[index + 1] as number;
    const allocation = model.memory.at(address);
    if (!allocation || allocation.uncertain) continue;
    if (allocation.ending) {
      checkDead(model, step, allocation, index);
      continue;
    }
    if (allocation.kind === 'managed') noteManagedUse(step, allocation);
    if (!isTrusted(call, index)) continue;
    if (address === allocation.handle && index > 0 && endsNeighbour(model, items, address)) continue;
    if (work) touchByArgument(step, work, allocation, index);
    else uses?.push(argumentUse(call, allocation, index));
  }
}
