/** Finds the stretches in which two sequences differ, in time linear in their lengths. */
import { mix } from '../hash.js';

export interface Sequence {
  readonly length: number;
  token(position: number): number;
}

/** `from` is the first position that differs, and `to` the first that agrees again. */
export interface Hunk {
  readonly a: { readonly from: number; readonly to: number };
  readonly b: { readonly from: number; readonly to: number };
}

/** Loops repeat their calls, so one equal token does not show that the sequences are in step again; this many do. */
const ANCHOR = 6;
/** How far to look for an anchor. A longer difference becomes several hunks. */
const LOOKAHEAD = 1 << 14;

/**
 * The hunks need not be the smallest possible. Within a loop they may be an iteration apart, with a later hunk
 * that makes up for it. But all that lies outside them is equal.
 */
export function* hunksOf(a: Sequence, b: Sequence): Generator<Hunk> {
  let [atA, atB] = [0, 0];
  while (atA < a.length || atB < b.length) {
    const common = commonRun(a, atA, b, atB);
    atA += common;
    atB += common;
    if (atA === a.length && atB === b.length) return;
    const [toA, toB] = atA === a.length || atB === b.length ? [a.length, b.length] : nextAnchor(a, atA, b, atB);
    yield { a: { from: atA, to: toA }, b: { from: atB, to: toB } };
    [atA, atB] = [toA, toB];
  }
}

function commonRun(a: Sequence, fromA: number, b: Sequence, fromB: number): number {
  const most = Math.min(a.length - fromA, b.length - fromB);
  let length = 0;
  while (length < most && a.token(fromA + length) === b.token(fromB + length)) length++;
  return length;
}

/** The nearest positions from which the sequences agree, or the end of the lookahead. */
function nextAnchor(a: Sequence, fromA: number, b: Sequence, fromB: number): [number, number] {
  const [seenInA, seenInB] = [new Map<number, number>(), new Map<number, number>()];
  for (let ahead = 0; ahead < LOOKAHEAD; ahead++) {
    const [atA, atB] = [Math.min(fromA + ahead, a.length), Math.min(fromB + ahead, b.length)];
    const [anchorA, anchorB] = [anchorAt(a, atA), anchorAt(b, atB)];
    if (ahead > 0 && anchorA === anchorB) return [atA, atB];
    const [inA, inB] = [seenInA.get(anchorB), seenInB.get(anchorA)];
    if (inA !== undefined) return [inA, atB];
    if (inB !== undefined) return [atA, inB];
    if (!seenInA.has(anchorA)) seenInA.set(anchorA, atA);
    if (!seenInB.has(anchorB)) seenInB.set(anchorB, atB);
  }
  return [Math.min(fromA + LOOKAHEAD, a.length), Math.min(fromB + LOOKAHEAD, b.length)];
}

function anchorAt(sequence: Sequence, from: number): number {
  const to = Math.min(from + ANCHOR, sequence.length);
  let hash = 0;
  for (let at = from; at < to; at++) hash = mix(hash, sequence.token(at));
  return hash;
}
