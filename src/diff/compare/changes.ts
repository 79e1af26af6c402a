/** Differences between two runs of a process, before they are put into words. */
import type { Place } from '../match/site-groups.js';
import type { Difference } from '../report-types.js';
import type { Source } from '../survey/survey.js';

export const sides = ['a', 'b'] as const;

export type Side = (typeof sides)[number];

export type Both<Value> = { readonly [Key in Side]: Value };

export function opposite(side: Side): Side {
  return side === 'a' ? 'b' : 'a';
}

export function both<Value>(make: (side: Side) => Value): Both<Value> {
  return { a: make('a'), b: make('b') };
}

export interface CallRef {
  readonly source: Source;
  readonly index: number;
}

/** `surplus`: only one run makes the calls. `outputs`: both succeeded, with other outputs. */
export type ChangeType = 'result' | 'outputs' | 'arguments' | 'surplus' | 'replaced' | 'order';

export interface Change {
  readonly type: ChangeType;
  readonly place: Place;
  count: number;
  /** The first of the calls. */
  readonly a: CallRef | undefined;
  readonly b: CallRef | undefined;
  /** For a surplus, the index of the call that the other run made at that point, if it is known. */
  readonly instead?: number | undefined;
  /** For a surplus, it may be that the other run merely ended first. */
  readonly late?: boolean;
  /** For a surplus that stands for a whole loop's: at how many places, and how many times as often. */
  readonly loop?: { readonly places: number; readonly ratio: number };
}

/** The side that has the change's call, B if both do. */
export function sideOf(change: Change): Side {
  return change.b ? 'b' : 'a';
}

/** A difference of one process. Those with the same key, of any process or stack, are one. */
export interface Entry extends Difference {
  readonly key: string;
}
