import { limits } from './limits.js';
import type { Loss, ProcessTrace, Trace } from './process.js';

/** A record that breaks the format. The message is a phrase such as "a call names an undefined function". */
export class Damage extends Error {}

/** In the order of Loss.Kind in trace.proto. */
export const lossKinds: readonly Loss['kind'][] = ['gap', 'head', 'tail'];

export function gapLoss(reason: string, from = 0, to = Number.POSITIVE_INFINITY): Loss {
  return { kind: 'gap', reason, from, to };
}

/** Where not even the start of a loss is known, any call may be missing, and any may be there. */
export function tailLoss(reason: string, from: number): Loss {
  return from > 0 ? { kind: 'tail', reason, from, to: Number.POSITIVE_INFINITY } : gapLoss(reason);
}

/** Nothing is known of when calls went missing. */
export function isAnywhere({ from, to }: Loss): boolean {
  return from === 0 && to === Number.POSITIVE_INFINITY;
}

/** Why a trace is incomplete. Damage is found while reading, so ask once the calls have been read. */
export function lossesOf({ processes, losses = [] }: Trace): string[] {
  return [...losses, ...processes.flatMap(describeLosses)];
}

/** The path is no part of a reason, because reasons are copied into packed files, anonymous ones too. */
export function describeLosses({ losses, path }: ProcessTrace): string[] {
  return losses.map(({ reason, isFileFault }) => (isFileFault ? `${path}: ${reason}` : reason));
}

/** One process's losses. A trace can be read many times and be damaged in many places; the list stays short. */
export class Losses {
  readonly list: Loss[] = [];

  add(loss: Loss): void {
    const same = this.list.findIndex(({ reason }) => reason === loss.reason);
    // A full list still has to cover all that is lost.
    const index = same < 0 ? Math.min(this.list.length, limits.losses - 1) : same;
    const earlier = this.list[index] ?? loss;
    this.list[index] = {
      kind: earlier.kind === loss.kind ? loss.kind : 'gap',
      reason: earlier.reason,
      from: Math.min(earlier.from, loss.from),
      to: Math.max(earlier.to, loss.to),
      ...(earlier.isWindow && loss.isWindow && { isWindow: true }),
      ...(earlier.isFileFault && { isFileFault: true }),
    };
  }

  damaged(offset: number, what: string, from: number, to?: number): void {
    this.add({ ...gapLoss(`the file is damaged at byte ${offset}: ${what}`, from, to), isFileFault: true });
  }

  cutShort(size: number, from: number): void {
    this.add({ ...tailLoss(`the file is cut short at byte ${size}`, from), isFileFault: true });
  }
}
