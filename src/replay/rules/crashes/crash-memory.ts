/** What a crash has to do with CUDA's memory. */
import type { Allocation, ModelView } from '../../model/view.js';
import type { Checker } from '../rule.js';
import type { Crash } from './crash.js';

/** An allocator reads the header that it keeps before each block: two words in glibc, and new[] may add its count. */
const HEADER_BYTES = 32;
const PAGE_BYTES = 4096;
/** The driver cuts small allocations from mappings of this size, so an overrun faults only at the end of one. */
const MAPPING_BYTES = 2 * 1024 * 1024;

const RELEASE = /^(_*(GI_+)?(libc_)?(c?free|realloc)|_int_free|_Zd[la]Pv\w*)(@|$)/;

export interface CrashMemory {
  readonly relation: 'released' | 'maybeReleased' | 'inside' | 'after' | 'before';
  readonly allocation: Allocation;
}

/** A framework's block says more than the segment around it. */
function allocationAt({ blocks, memory }: ModelView, address: number): Allocation | undefined {
  const allocation = blocks.at(address) ?? memory.at(address);
  return allocation?.uncertain ? undefined : allocation;
}

function roundUp(address: number, unit: number): number {
  return Math.ceil(address / unit) * unit;
}

/** The allocation that free or delete was given, if the crash is inside one of those. */
function releasedBy({ model, describer }: Checker, crash: Crash): CrashMemory | undefined {
  const { call, address, freed, maybeFreed } = crash;
  if (!describer.stacks.attributed(call.site).some((frame) => RELEASE.test(frame.function ?? ''))) return undefined;
  const startingAt = (pointer: number | undefined): Allocation | undefined => {
    const allocation = pointer === undefined ? undefined : allocationAt(model, pointer);
    return allocation?.handle === pointer ? allocation : undefined;
  };
  const known =
    startingAt(freed) ?? (address === undefined ? undefined : allocationAt(model, roundUp(address + 1, HEADER_BYTES)));
  const allocation = known ?? startingAt(maybeFreed);
  // Registered memory is the program's own to free.
  if (!allocation || allocation.kind === 'registered') return undefined;
  return { relation: known ? 'released' : 'maybeReleased', allocation };
}

export function memoryOf(checker: Checker, crash: Crash): CrashMemory | undefined {
  const { model } = checker;
  const { address } = crash;
  const released = releasedBy(checker, crash);
  if (released) return released;
  if (address === undefined || crash.isOverflow) return undefined;
  const inside = allocationAt(model, address);
  const below = model.memory.below(address);
  const isOverrun = below && !below.ending && address < roundUp(below.end, MAPPING_BYTES) + PAGE_BYTES;
  // What lies after memory that the host can use is often memory that it cannot.
  const isJustPast =
    isOverrun && isForHost(below) && address % MAPPING_BYTES < PAGE_BYTES && address - below.end < PAGE_BYTES;
  if (inside && !isJustPast) return { relation: 'inside', allocation: inside };
  if (isOverrun) return { relation: 'after', allocation: below };
  const above = model.memory.liveAt(roundUp(address + 1, PAGE_BYTES));
  return above && { relation: 'before', allocation: above };
}

export function isForHost({ onHost, actsAs }: Allocation): boolean {
  return onHost || actsAs === 'pinned' || actsAs === 'managed';
}
