/** Finds accesses to the same bytes that nothing orders. */
import type { Call } from '../../trace/call.js';
import { isTrusted, mayEndRange } from './kernel-pointers.js';
import { type Access, type AccessKind, type AccessLog, logFor } from './state/accesses.js';
import type { Allocation, Use } from './state/memory.js';
import { isDone, precedes } from './state/order.js';
import type { Work } from './state/resources.js';
import type { Step } from './step.js';

export function useOf(kind: AccessKind, allocation: Allocation, from: number, to: number, maybeEnd = false): Use {
  return { kind, allocation, from, to, pitch: 0, width: 0, maybeEnd };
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
export function touch(step: Step, work: Work, use: Use): void {
  const access = accessOf(use, work);
  const own = logOf(use.allocation, work);
  if (isShared(own)) findRace(step, use, access, own);
  // A first push would make room for 17, and most allocations are used once or twice.
  if (own.accesses.length === 0) own.accesses = [access];
  else if (own.accesses.push(access) > 2 * ACCESS_LIMIT) own.accesses = own.accesses.slice(ACCESS_LIMIT);
}

/** The same for one of a launch's pointers. */
export function touchByArgument(step: Step, work: Work, allocation: Allocation, index: number): void {
  const own = logOf(allocation, work);
  own.firstLaunch ||= work.sequence;
  own.latestLaunch = work.sequence;
  if (!isShared(own)) return;
  const use = argumentUse(work.call, allocation, index);
  findRace(step, use, accessOf(use, work), own);
}

/** The latest access to the allocation that the host has not seen complete. */
export function unfinishedAccess(allocation: Allocation): Access | undefined {
  const { log: latest } = allocation;
  for (const log of latest ? [...(latest.others ?? []), latest] : []) {
    const isUnfinished = ({ kind, work }: Access): boolean => kind !== 'alloc' && !isDone(work);
    const access = findArgument(log, allocation, undefined, isUnfinished) ?? log.accesses.findLast(isUnfinished);
    if (access) return access;
  }
  return undefined;
}

function accessOf({ kind, from, to, pitch, width, maybeEnd }: Use, work: Work): Access {
  return { kind, from, to, pitch, width, maybeEnd, work };
}

function logOf(allocation: Allocation, work: Work): AccessLog {
  allocation.log = logFor(allocation.log, work);
  return allocation.log;
}

function isShared({ others, stream }: AccessLog): boolean {
  return others !== undefined && !stream.orderedUnseen;
}

function findRace(step: Step, use: Use, access: Access, own: AccessLog): void {
  const [{ allocation }, { work, kind }] = [use, access];
  for (const log of own.others ?? []) {
    if (log.stream.orderedUnseen) continue;
    // Where the two calls overlapped, the order in which they reached their streams is open.
    const races = (other: Access): boolean =>
      other.work.call.end <= work.call.start && conflicts(other, access, other.kind === 'argument' ? log : own);
    let other = findAccess(log, work, races);
    if (kind === 'write' || kind === 'free') other ??= findArgument(log, allocation, work, races);
    if (other) {
      step.violate({ kind: 'race', use, other, outcome: 'accepts' });
      return;
    }
  }
}

/** The log's latest access that passes the test and does not precede `later`. */
function findAccess({ accesses }: AccessLog, later: Work, test: (access: Access) => boolean): Access | undefined {
  for (let index = accesses.length - 1; index >= 0; index--) {
    const access = accesses[index] as Access;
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
  test: (access: Access) => boolean,
): Access | undefined {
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

function conflicts(earlier: Access, later: Access, kernelLog: AccessLog): boolean {
  if (later.kind === 'free' || earlier.kind === 'alloc') return true;
  if (earlier.kind === 'argument') return feeds(later, earlier, kernelLog);
  if (later.kind === 'argument') return feeds(earlier, later, kernelLog);
  return (earlier.kind === 'write' || later.kind === 'write') && overlap(earlier, later);
}

/** Whether a transfer writes where a kernel's argument points, as far as that says anything about the kernel. */
function feeds(transfer: Access, argument: Access, kernelLog: AccessLog): boolean {
  if (transfer.kind !== 'write' || !overlap(transfer, argument)) return false;
  if (argument.maybeEnd && argument.from === transfer.from) return false;
  // A pipeline gives every stream's kernel the same base and its own offset, and copies each slice on its own stream.
  const slice = kernelLog.accesses.findLast(({ kind }) => kind === 'read' || kind === 'write');
  return !slice || overlap(slice, transfer) || overlap(slice, argument);
}

function overlap(a: Access, b: Access): boolean {
  if (a.from >= b.to || b.from >= a.to) return false;
  if (a.pitch === 0 && b.pitch === 0) return true;
  const [rows, other] = a.pitch > 0 ? [a, b] : [b, a];
  // Rows of two different pitches may or may not interleave; that is not enough to accuse.
  if (other.pitch > 0 && other.pitch !== rows.pitch) return false;
  const width = other.pitch > 0 ? other.width : other.to - other.from;
  const column = (((other.from - rows.from) % rows.pitch) + rows.pitch) % rows.pitch;
  return column < rows.width || column + width > rows.pitch;
}
