/**
 * What a call may wait for. This is what drivers were measured to do, not what CUDA guarantees: that is in order.ts.
 */
import type { Transfer, TransferSide } from './step.js';
import { type Context, isAllocation, type ModelView, type Point, type Step } from './view.js';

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

export function isPageable({ from, to }: Transfer): boolean {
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
  const isOnOtherDevice = (context: Context): boolean =>
    !context.ending && context.root === context && context.device !== home?.device;
  const others = isManaged ? contexts.all.filter(isOnOtherDevice) : [];
  return [...(home ? [home] : []), ...others].flatMap((context) => order.endsOf(context));
}

/**
 * While a thread waits inside the driver, other threads' calls in that context wait too. An explicit wait and the
 * unloading of a module let them by.
 */
export function blocksOtherThreads({ subject }: Step, kind: WaitKind): boolean {
  return kind !== 'synchronise' && !(kind === 'other' && subject?.type === 'module');
}
