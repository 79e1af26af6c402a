/** Finds accesses to the same bytes that nothing orders. */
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

/** One stream's latest accesses to one allocation, oldest first. */
export interface Lane {
  readonly stream: Stream;
  /** Kept apart because kernels are many and never race with each other. */
  arguments: Access[];
  others: Access[];
  latest: number;
}

/** The accesses kept in each list of a lane. Forgetting older ones can hide a race, never invent one. */
const LANE_LIMIT = 32;

/** Notes an access, and reports the first earlier one with which it races. */
export function touch(step: Step, work: Work, { kind, allocation, from, to, pitch, width, maybeEnd }: Use): void {
  const access: Access = { kind, allocation, from, to, pitch, width, maybeEnd, work };
  const { stream } = work;
  allocation.lanes ??= [];
  const { lanes } = allocation;
  let own: Lane | undefined;
  let kept = 0;
  for (const lane of lanes) {
    if (lane.stream === stream) own = lane;
    else if (lane.latest <= lane.stream.completed) continue;
    lanes[kept++] = lane;
  }
  if (kept < lanes.length) lanes.length = kept;
  if (!own) {
    own = { stream, arguments: [], others: [], latest: 0 };
    if (lanes.push(own) > LANE_LIMIT) lanes.shift();
  }
  if (lanes.length > 1 && !stream.orderedUnseen) findRace(step, access, own);
  own.latest = access.work.sequence;
  if (access.kind === 'argument') own.arguments = appended(own.arguments, access);
  else own.others = appended(own.others, access);
}

/** The latest access to the allocation that the host has not seen complete. */
export function unfinishedAccess(allocation: Allocation): Access | undefined {
  for (const lane of allocation.lanes ?? []) {
    for (const access of [lane.arguments.at(-1), lane.others.at(-1)]) {
      if (access && access.kind !== 'alloc' && access.work.sequence > lane.stream.completed) return access;
    }
  }
  return undefined;
}

function appended(accesses: Access[], access: Access): Access[] {
  return accesses.push(access) > 2 * LANE_LIMIT ? accesses.slice(LANE_LIMIT) : accesses;
}

function findRace(step: Step, access: Access, own: Lane): void {
  for (const lane of access.allocation.lanes ?? []) {
    if (lane === own || lane.stream.orderedUnseen) continue;
    let other = unordered(lane.others, access, own);
    if (!other && (access.kind === 'write' || access.kind === 'free')) other = unordered(lane.arguments, access, lane);
    if (other) {
      step.violate({ kind: 'race', use: access, other, outcome: 'accepts' });
      return;
    }
  }
}

/** The latest of the earlier accesses that conflicts with `access` and does not precede it. */
function unordered(earlier: readonly Access[], access: Access, kernelLane: Lane): Access | undefined {
  for (let index = earlier.length - 1; index >= 0; index--) {
    const other = earlier[index] as Access;
    if (precedes(other.work, access.work)) return undefined;
    // Where the two calls overlapped, the order in which they reached their streams is open.
    if (other.work.call.end > access.work.call.start) continue;
    if (conflicts(other, access, kernelLane)) return other;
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
  const slice = kernelLane.others.at(-1);
  return !slice || slice.kind === 'alloc' || overlap(slice, transfer) || overlap(slice, argument);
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
