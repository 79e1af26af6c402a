/**
 * What a call may wait for, and how long it takes when it does not. This is what drivers were measured to do, not
 * what CUDA guarantees: that is in order.ts.
 */
import { arg, type FunctionInfo } from '../../trace/call.js';
import type { Transfer, TransferSide } from './step.js';
import { type Context, isAllocation, type ModelView, type Point, type Step, type Work } from './view.js';

export type WaitKind =
  /** A synchronise of a stream, an event or a context. */
  | 'synchronise'
  /** A copy that blocks by its definition. */
  | 'copy'
  /** An asynchronous copy from or to pageable memory. */
  | 'pageable'
  /** Loading a module or a kernel, which includes a kernel's first launch. */
  | 'load'
  | 'free'
  /** Any other call that waits without saying so. */
  | 'other';

function isPageable({ from, to }: Transfer): boolean {
  return from === 'pageable' || to === 'pageable';
}

function isHostVisible(place: TransferSide | undefined): boolean {
  return place === 'pageable' || place === 'pinned' || place === 'registered' || place === 'managed';
}

function transferKind(transfer: Transfer): WaitKind | undefined {
  const { from, to, async } = transfer;
  if (from === undefined) return !async && isHostVisible(to) ? 'other' : undefined;
  if (async) return isPageable(transfer) ? 'pageable' : undefined;
  return isHostVisible(from) || isHostVisible(to) ? 'copy' : undefined;
}

/** Why the call may wait, if it may. A launch waits only where it is its kernel's first in the context. */
export function waitKindOf(step: Step, isFirstLaunch: boolean): WaitKind | undefined {
  const { waits } = step.call.fn.traits;
  if (waits === 'transfer') return step.transfer && step.work && transferKind(step.transfer);
  if (waits === 'launch') return isFirstLaunch && step.work ? 'load' : undefined;
  if (waits !== 'free') return waits;
  return step.awaited || step.subject?.type === 'array' || step.subject?.type === 'mipmappedArray' ? 'free' : undefined;
}

/** What a call that has just been entered may wait for. */
export function awaitedBy({ order, contexts }: ModelView, step: Step, kind: WaitKind): readonly Point[] {
  const { subject, work, awaited, transfer } = step;
  if (kind === 'synchronise') return awaited ?? [];
  if (transfer) return work ? [work] : [];
  const home = (subject?.context ?? step.home)?.root;
  // Every device can reach managed memory, so freeing it waits for all of them, though not for a neighbour on its own.
  const isManaged = isAllocation(subject) && subject.kind === 'managed';
  const isAbroad = (context: Context): boolean =>
    !context.ending && context.root === context && context.device !== home?.device;
  const others = isManaged ? contexts.all.filter(isAbroad) : [];
  return [...(home ? [home] : []), ...others].flatMap((context) => order.endsOf(context));
}

/** While a thread waits inside the driver, other threads' calls in that context wait too. Explicit waits let them by. */
export function holdsOthers(kind: WaitKind): boolean {
  return kind !== 'synchronise';
}

const MS = 1e6;

/** No call is judged that took less than this. */
export const SHORTEST_STALL_NS = 0.5 * MS;

/** Nanoseconds for each byte, several times what an idle H100 takes. */
const PAGEABLE_COPY = 1;
const PINNED_COPY = 0.25;
const HOST_FREE = 0.6;
const DEVICE_FREE = 0.02;

/**
 * The longest that the call plausibly takes without waiting for anything. A framework's or a CUDA library's modules
 * are hundreds of times larger than a program's own, and take that much longer to load.
 */
export function patienceFor(step: Step, kind: WaitKind | undefined, inLibrary: boolean): number {
  const { transfer, subject, call } = step;
  if (call.fn.traits.slow) return Number.POSITIVE_INFINITY;
  // Such a library can take any time to unpack, and reaches no context until one of its kernels is wanted.
  if (inLibrary && call.fn.traits.loads === 'library') return Number.POSITIVE_INFINITY;
  if (kind === 'load') return inLibrary ? 200 * MS : 15 * MS;
  if (transfer)
    return SHORTEST_STALL_NS + (kind ? transfer.bytes * (isPageable(transfer) ? PAGEABLE_COPY : PINNED_COPY) : 0);
  if (kind === 'other') return 10 * MS;
  if (!isAllocation(subject) || kind !== 'free') return SHORTEST_STALL_NS;
  return 2 * MS + subject.size * (subject.onHost || subject.kind === 'managed' ? HOST_FREE : DEVICE_FREE);
}

/** By function, the parameters whose product is the size of a transfer. */
const extents = new WeakMap<FunctionInfo, readonly number[]>();

function extentOf(fn: FunctionInfo): readonly number[] {
  const isExtent = (name: string): boolean => /(^|\.)(ByteCount|N|Width|WidthInBytes|Height|Depth)$/.test(name);
  const slots = extents.get(fn) ?? fn.params.flatMap(({ name }, slot) => (isExtent(name) ? [slot] : []));
  extents.set(fn, slots);
  return slots;
}

/** The longest that the work itself can take, where its call says: a kernel's or a graph's does not. */
export function longestRunOf({ kind, call }: Work): number {
  const extent = kind === 'copy' || kind === 'memset' ? extentOf(call.fn) : [];
  if (extent.length === 0) return Number.POSITIVE_INFINITY;
  return 0.05 * MS + extent.reduce((size, slot) => size * arg(call, slot), 1) * PAGEABLE_COPY;
}
