/** Finds accesses to the same bytes that nothing orders. */
import type { Call } from '../../trace/call.js';
import { isTrusted, mayEndRange } from './kernel-pointers.js';
import type { Allocation } from './memory.js';
import { precedes, type Stream, type Work } from './order.js';
import type { Step } from './step.js';

/** An `argument` is one address that a kernel was given: what the kernel does there, and how far, is unknown. */
export type AccessKind = 'read' | 'write' | 'argument' | 'alloc' | 'free';

/** Bytes that a call or a graph node uses, bound to the allocation that held them at the time. */
export interface Use {
  readonly kind: AccessKind;
  readonly allocation: Allocation;
  readonly from: number;
  readonly to: number;
  /** For a pitched access, rows of `width` bytes begin every `pitch`. Both are 0 for a contiguous one. */
  readonly pitch: number;
  readonly width: number;
  /** An argument that may mark the end of the range before it rather than the start of its own. */
  readonly maybeEnd: boolean;
}

export interface Access extends Use {
  readonly work: Work;
}

export function useOf(kind: AccessKind, allocation: Allocation, from: number, to: number, maybeEnd = false): Use {
  return { kind, allocation, from, to, pitch: 0, width: 0, maybeEnd };
}

/** What one of a launch's pointers says. It may mark the end of a range rather than the start of one. */
export function argumentUse(call: Call, allocation: Allocation, index: number): Use {
  const address = call.items[index + 1] as number;
  return useOf('argument', allocation, address, address + 1, mayEndRange(call, index, allocation.handle));
}

/** One stream's accesses to one allocation. */
export interface Lane {
  readonly stream: Stream;
  /** The latest by copies, memsets and graphs, oldest first. */
  accesses: Access[];
  /**
   * The sequences of the first and the latest launch that pointed into it. Launches are most of all work and never race
   * with each other, so their accesses are worked out from the stream's pending work only when needed.
   */
  firstLaunch: number;
  latestLaunch: number;
  latest: number;
}

/** Limits on the accesses, lanes and launches that are looked at. They can hide a race, never invent one. */
const ACCESS_LIMIT = 32;
const LANE_LIMIT = 32;
const LAUNCH_LIMIT = 512;

/** Notes an access, and reports the first earlier one with which it races. */
export function touch(step: Step, work: Work, use: Use): void {
  const access = accessOf(use, work);
  const own = laneOf(use.allocation, work);
  if (isShared(use.allocation, work)) findRace(step, access, own);
  // A first push would make room for 17, and most allocations are used once or twice.
  if (own.accesses.length === 0) own.accesses = [access];
  else if (own.accesses.push(access) > 2 * ACCESS_LIMIT) own.accesses = own.accesses.slice(ACCESS_LIMIT);
}

/** The same for one of a launch's pointers. */
export function touchByArgument(step: Step, work: Work, allocation: Allocation, index: number): void {
  const own = laneOf(allocation, work);
  own.firstLaunch ||= work.sequence;
  own.latestLaunch = work.sequence;
  if (isShared(allocation, work)) findRace(step, accessOf(argumentUse(work.call, allocation, index), work), own);
}

/** The latest access to the allocation that the host has not seen complete. */
export function unfinishedAccess(allocation: Allocation): Access | undefined {
  for (const lane of lanesOf(allocation)) {
    const isUnfinished = ({ kind, work }: Access): boolean => kind !== 'alloc' && work.sequence > lane.stream.completed;
    const access = findArgument(lane, allocation, undefined, isUnfinished) ?? lane.accesses.findLast(isUnfinished);
    if (access) return access;
  }
  return undefined;
}

function accessOf({ kind, allocation, from, to, pitch, width, maybeEnd }: Use, work: Work): Access {
  return { kind, allocation, from, to, pitch, width, maybeEnd, work };
}

function lanesOf({ lane, otherLanes = [] }: Allocation): Lane[] {
  return lane ? [...otherLanes, lane] : [];
}

function newLane(stream: Stream): Lane {
  return { stream, accesses: [], firstLaunch: 0, latestLaunch: 0, latest: 0 };
}

/** The work's own lane. */
function laneOf(allocation: Allocation, { stream, sequence }: Work): Lane {
  allocation.lane ??= newLane(stream);
  const { lane, otherLanes } = allocation;
  const own = lane.stream === stream && !otherLanes ? lane : changeLane(allocation, lane, stream);
  own.latest = sequence;
  return own;
}

/** Lanes whose work is all complete are dropped on the way. */
function changeLane(allocation: Allocation, latest: Lane, stream: Stream): Lane {
  const lanes = allocation.otherLanes ?? [];
  lanes.push(latest);
  const own = lanes.find((lane) => lane.stream === stream) ?? newLane(stream);
  const others = lanes.filter((lane) => lane !== own && lane.latest > lane.stream.completed);
  if (others.length > LANE_LIMIT) others.shift();
  allocation.lane = own;
  allocation.otherLanes = others.length > 0 ? others : undefined;
  return own;
}

function isShared({ otherLanes }: Allocation, { stream }: Work): boolean {
  return otherLanes !== undefined && !stream.orderedUnseen;
}

function findRace(step: Step, access: Access, own: Lane): void {
  const { allocation, work, kind } = access;
  for (const lane of allocation.otherLanes ?? []) {
    if (lane.stream.orderedUnseen) continue;
    // Where the two calls overlapped, the order in which they reached their streams is open.
    const races = (other: Access): boolean =>
      other.work.call.end <= work.call.start && conflicts(other, access, other.kind === 'argument' ? lane : own);
    let other = findAccess(lane, work, races);
    if (kind === 'write' || kind === 'free') other ??= findArgument(lane, allocation, work, races);
    if (other) {
      step.violate({ kind: 'race', use: access, other, outcome: 'accepts' });
      return;
    }
  }
}

/** The lane's latest access that passes the test and does not precede `later`. */
function findAccess({ accesses }: Lane, later: Work, test: (access: Access) => boolean): Access | undefined {
  for (let index = accesses.length - 1; index >= 0; index--) {
    const access = accesses[index] as Access;
    if (precedes(access.work, later)) return undefined;
    if (test(access)) return access;
  }
  return undefined;
}

/** The same among the pointers of the lane's launches. */
function findArgument(
  { stream: { pending }, firstLaunch, latestLaunch }: Lane,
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

function conflicts(earlier: Access, later: Access, kernelLane: Lane): boolean {
  if (later.kind === 'free' || earlier.kind === 'alloc') return true;
  if (earlier.kind === 'argument') return feeds(later, earlier, kernelLane);
  if (later.kind === 'argument') return feeds(earlier, later, kernelLane);
  return (earlier.kind === 'write' || later.kind === 'write') && overlap(earlier, later);
}

/** Whether a transfer writes where a kernel's argument points, as far as that says anything about the kernel. */
function feeds(transfer: Access, argument: Access, kernelLane: Lane): boolean {
  if (transfer.kind !== 'write' || !overlap(transfer, argument)) return false;
  if (argument.maybeEnd && argument.from === transfer.from) return false;
  // A pipeline gives every stream's kernel the same base and its own offset, and copies each slice on its own stream.
  const slice = kernelLane.accesses.findLast(({ kind }) => kind === 'read' || kind === 'write');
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
