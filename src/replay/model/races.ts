/**
 * Finds accesses to the same bytes that nothing orders. Two accesses on different streams race unless:
 *
 * 1. CUDA orders them, or the host has seen the earlier one complete (state/order.ts);
 * 2. a wait that the model cannot place may order them (state/unseen-waits.ts);
 * 3. their calls overlapped, so that which came first is open; or
 * 4. they do not conflict: both read, or a kernel's pointer says too little.
 *
 * Accesses to a tensor are noted on that, and not on the segment around it. A stream's first access to a block is also
 * checked against all accesses to the blocks that had its addresses before.
 *
 * Where the earlier one is followed by a write that the host can poll, the race stands, with that signal as a doubt.
 */
import type { Call } from '../../trace/call.js';
import { isTrusted, mayEndRange } from './kernel-pointers.js';
import type { Model } from './model.js';
import { scatters } from './pytorch-kernels.js';
import { type AccessKind, type AccessLog, type Extent, logFor, type MemoryAccess } from './state/accesses.js';
import { Block } from './state/blocks.js';
import { type Allocation, BY_KERNEL, BY_TRANSFER, type Use } from './state/memory.js';
import { isDone, precedes } from './state/order.js';
import type { Signal, Work } from './state/resources.js';
import type { Step } from './step.js';

export function useOf(kind: AccessKind, allocation: Allocation, from: number, to: number, maybeEnd = false): Use {
  return { kind, allocation, from, to, pitch: 0, width: 0, maybeEnd, tensor: undefined };
}

/** What one of a launch's pointers says. It may mark the end of a range rather than the start of one. */
export function argumentUse(call: Call, allocation: Allocation, index: number): Use {
  const address = call.items[index + 1] as number;
  return useOf('argument', allocation, address, address + 1, mayEndRange(call, index, allocation.handle));
}

/** Limits on the accesses and launches that are looked at. They can hide a race, never invent one. */
const ACCESS_LIMIT = 32;
const LAUNCH_LIMIT = 512;

/** Notes an access, and reports the first earlier one with which it races. */
export function touch(model: Model, step: Step, work: Work, use: Use): void {
  const access = accessOf(use, work);
  if (use.kind !== 'alloc' && use.kind !== 'free') holderOf(use).usedBy |= isPointer(use) ? BY_KERNEL : BY_TRANSFER;
  const own = logOf(holderOf(use), work);
  // A wait for the tensor's own writer would also order the work on the block's earlier tensors.
  const races = own.others !== undefined && findRace(model, step, use, access, own);
  if (!races && own.accesses.length === 0 && use.tensor instanceof Block)
    findReuse(model, step, use, access, use.tensor);
  // A first push would make room for 17, and most allocations are used once or twice.
  if (own.accesses.length === 0) own.accesses = [access];
  else if (own.accesses.push(access) > 2 * ACCESS_LIMIT) own.accesses = own.accesses.slice(ACCESS_LIMIT);
}

/** The same for a read that is over when its call returns, and so races with nothing later. */
export function touchBriefly(model: Model, step: Step, work: Work, use: Use): void {
  use.tensor = model.blocks.liveAt(use.from);
  holderOf(use).usedBy |= BY_TRANSFER;
  const own = logOf(holderOf(use), work);
  if (own.others) findRace(model, step, use, accessOf(use, work), own);
}

/** Nothing orders the copies of one batch. Each is the bytes that it reads and writes, where the model follows them. */
export function checkIndependent(step: Step, work: Work, copies: readonly (readonly Use[])[]): void {
  const sorted = copies.flatMap((copy) => copy.map((use) => ({ use, copy }))).sort((a, b) => a.use.from - b.use.from);
  // Of the reads and of the writes so far, the one that reaches furthest.
  const furthest: Partial<Record<AccessKind, (typeof sorted)[number]>> = {};
  for (const each of sorted) {
    const { use, copy } = each;
    for (const other of [furthest.write, use.kind === 'write' ? furthest.read : undefined]) {
      if (!other || other.copy === copy || other.use.to <= use.from) continue;
      step.violate({ kind: 'race', use, other: accessOf(other.use, work), doubt: undefined, outcome: 'accepts' });
      return;
    }
    if (use.to > (furthest[use.kind]?.use.to ?? 0)) furthest[use.kind] = each;
  }
}

/** As `touch`, for one of a launch's pointers. */
export function touchByArgument(model: Model, step: Step, work: Work, allocation: Allocation, index: number): void {
  const own = logOf(allocation, work);
  allocation.usedBy |= BY_KERNEL;
  own.firstLaunch ||= work.sequence;
  own.latestLaunch = work.sequence;
  if (!own.others) return;
  const use = argumentUse(work.call, allocation, index);
  findRace(model, step, use, accessOf(use, work), own);
}

/** States that a free which waits for nothing must not meet an access that the host has not seen complete. */
export function checkUnusedAtFree(model: Model, step: Step, allocation: Allocation): void {
  const isUnfinished = (access: MemoryAccess): boolean =>
    access.kind !== 'alloc' && !isDone(access.work) && isPlaced(model, access);
  const { log: latest } = allocation;
  for (const log of latest ? [...(latest.others ?? []), latest] : []) {
    const access = findArgument(log, allocation, undefined, isUnfinished) ?? log.accesses.findLast(isUnfinished);
    if (!access) continue;
    stateRace(step, useOf('free', allocation, allocation.from, allocation.to), access);
    return;
  }
}

function isPlaced({ order }: Model, { work }: MemoryAccess): boolean {
  return !work.afterUnseenWait && work.sequence > order.unseen.maybeDone;
}

function holderOf({ allocation, tensor }: Use): Allocation {
  return tensor ?? allocation;
}

function isPointer({ kind }: Extent): boolean {
  return kind === 'argument' || kind === 'output';
}

function writes({ kind }: Extent): boolean {
  return kind === 'write' || kind === 'output';
}

function stateRace(step: Step, use: Use, other: MemoryAccess, former?: Allocation): void {
  const { stream, sequence } = other.work;
  const follows = (signal: Signal | undefined): boolean => signal !== undefined && signal.sequence >= sequence;
  const signal = [stream.flagged, stream.maybeFlagged].find(follows);
  const doubt = signal && { call: signal.call, likely: signal === stream.flagged };
  step.violate({ kind: 'race', use, other, former, doubt, outcome: 'accepts' });
}

function accessOf({ kind, from, to, pitch, width, maybeEnd }: Use, work: Work): MemoryAccess {
  return { kind, from, to, pitch, width, maybeEnd, work };
}

function logOf(allocation: Allocation, work: Work): AccessLog {
  allocation.log = logFor(allocation.log, work);
  return allocation.log;
}

function findRace(model: Model, step: Step, use: Use, access: MemoryAccess, own: AccessLog): boolean {
  const [allocation, { work, kind }] = [holderOf(use), access];
  if (work.afterUnseenWait) return false;
  for (const log of own.others ?? []) {
    const races = (other: MemoryAccess): boolean =>
      isPlaced(model, other) &&
      other.work.call.end <= work.call.start &&
      conflicts(other, access, other.kind === 'argument' ? log : own) &&
      !mayScatterApart(other, access, allocation) &&
      !mayScatterApart(access, other, allocation);
    let other = findAccess(log, work, races);
    if (kind === 'write' || kind === 'free') other ??= findArgument(log, allocation, work, races);
    if (other) {
      stateRace(step, use, other);
      return true;
    }
  }
  return false;
}

function isScatter({ kind, work }: MemoryAccess): boolean {
  return kind === 'output' && scatters(work.call.kernel);
}

/** A write by index need not touch the rows of another, or the part of the tensor that a copy moves, as in a paged cache. */
function mayScatterApart(access: MemoryAccess, other: MemoryAccess, tensor: Allocation): boolean {
  if (!isScatter(access)) return false;
  const size = tensor instanceof Block ? tensor.requested : tensor.size;
  return isScatter(other) || ((other.kind === 'read' || other.kind === 'write') && other.to - other.from < size);
}

/** How much of a tensor a kernel uses is not known, and is taken to be all of it. */
function boundsOf(access: MemoryAccess, tensor: Allocation): MemoryAccess {
  return isPointer(access) ? { ...access, from: tensor.handle, to: tensor.end } : access;
}

/** Whatever either access does, the new tensor must be written before it is of use, and the old one is then lost. */
function findReuse(model: Model, step: Step, use: Use, access: MemoryAccess, block: Block): void {
  const { work } = access;
  if (work.afterUnseenWait) return;
  for (const former of block.formers ?? []) {
    const races = (other: MemoryAccess): boolean =>
      isPlaced(model, other) && overlap(boundsOf(other, former), boundsOf(access, block));
    const { log: latest } = former;
    for (const log of latest ? [latest, ...(latest.others ?? [])] : []) {
      const other = findAccess(log, work, races);
      if (!other) continue;
      stateRace(step, use, other, former);
      return;
    }
  }
}

/** The log's latest access that passes the test and does not precede `later`. */
function findAccess(
  { accesses }: AccessLog,
  later: Work,
  test: (access: MemoryAccess) => boolean,
): MemoryAccess | undefined {
  for (let index = accesses.length - 1; index >= 0; index--) {
    const access = accesses[index] as MemoryAccess;
    if (precedes(access.work, later)) return undefined;
    if (test(access)) return access;
  }
  return undefined;
}

/** The same among the pointers of the log's launches. */
function findArgument(
  { stream: { pending }, firstLaunch, latestLaunch }: AccessLog,
  allocation: Allocation,
  later: Work | undefined,
  test: (access: MemoryAccess) => boolean,
): MemoryAccess | undefined {
  for (let at = pending.length - 1; at >= Math.max(0, pending.length - LAUNCH_LIMIT); at--) {
    const work = pending[at] as Work;
    if (firstLaunch === 0 || work.sequence < firstLaunch || (later && precedes(work, later))) return undefined;
    if (work.kind !== 'kernel' || work.sequence > latestLaunch) continue;
    const { call } = work;
    for (let index = 0; index + 1 < call.items.length; index += 2) {
      const address = call.items[index + 1] as number;
      if (address < allocation.handle || address >= allocation.end || !isTrusted(call, index)) continue;
      const access = accessOf(argumentUse(call, allocation, index), work);
      if (test(access)) return access;
    }
  }
  return undefined;
}

function conflicts(earlier: MemoryAccess, later: MemoryAccess, kernelLog: AccessLog): boolean {
  if (later.kind === 'free' || earlier.kind === 'alloc') return true;
  // Streams that each run one kernel on a fresh tensor are sharing out the work, by offsets that the trace lacks.
  if (earlier.kind === 'output' && later.kind === 'argument' && earlier.work.call.kernel === later.work.call.kernel)
    return false;
  if (earlier.kind === 'argument') return feeds(later, earlier, kernelLog);
  if (later.kind === 'argument') return feeds(earlier, later, kernelLog);
  return (writes(earlier) || writes(later)) && overlap(earlier, later);
}

/** Whether a transfer, or a kernel's output, is where a kernel's argument points, as far as that says anything about the kernel. */
function feeds(transfer: MemoryAccess, argument: MemoryAccess, kernelLog: AccessLog): boolean {
  if (!writes(transfer) || !overlap(transfer, argument)) return false;
  if (argument.maybeEnd && argument.from === transfer.from) return false;
  // A pipeline gives every stream's kernel the same base and its own offset, and copies each slice on its own stream.
  const slice = kernelLog.accesses.findLast(({ kind }) => kind === 'read' || kind === 'write');
  return !slice || overlap(slice, transfer) || overlap(slice, argument);
}

function overlap(a: MemoryAccess, b: MemoryAccess): boolean {
  if (a.from >= b.to || b.from >= a.to) return false;
  if (a.pitch === 0 && b.pitch === 0) return true;
  const [rows, other] = a.pitch > 0 ? [a, b] : [b, a];
  // Rows of two different pitches may or may not interleave; that is not enough to accuse.
  if (other.pitch > 0 && other.pitch !== rows.pitch) return false;
  const width = other.pitch > 0 ? other.width : other.to - other.from;
  const column = (((other.from - rows.from) % rows.pitch) + rows.pitch) % rows.pitch;
  return column < rows.width || column + width > rows.pitch;
}
