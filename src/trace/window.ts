/** What a process's trace says of its window. */
import type { Loss, Window, WorkDone } from './process.js';
import { type Long, type Messages, unsigned } from './schema.js';

/** `progress` may be filled in later. */
export function windowOf(
  { from, gapFrom, gapTo, forced, callsLeftOut }: Messages['Window'],
  to: number,
  progress: readonly WorkDone[],
  timeOf: (time: Long) => number,
): Window {
  const gap = gapTo.low || gapTo.high ? { from: timeOf(gapFrom), to: timeOf(gapTo) } : undefined;
  const start = timeOf(from);
  return { from: start, to: Math.max(start, to), gap, asked: !forced, callsLeftOut: unsigned(callsLeftOut), progress };
}

/** Whether something that lasted from `start` to `end` lies wholly before the window, or in its gap. */
export function isOutside({ from, gap }: Window, start: number, end = start): boolean {
  return end < from || (gap !== undefined && start >= gap.from && end < gap.to);
}

/** What a window lacks, whether or not that was asked for. */
export function spansLeftOut({ from, gap }: Window, reason = ''): Loss[] {
  return [{ kind: 'head', reason, from: 0, to: from }, ...(gap ? [{ kind: 'gap', reason, ...gap } as const] : [])];
}

/** The one loss that stands for a window which was not asked for. */
export function forcedLoss({ from, gap }: Window): Loss {
  const reason = 'the size limit was reached, so only the end of the run was kept';
  return { kind: 'head', reason, from: 0, to: gap?.to ?? from, isWindow: true };
}
