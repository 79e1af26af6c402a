/** Lays the calls around the first difference side by side. */
import type { CallReport } from '../../replay/report-types.js';
import { type Change, sideOf } from '../changes.js';
import type { DivergenceRow } from '../report-types.js';
import { type Both, both, opposite, type Side } from '../sides.js';
import type { Evidence } from './evidence.js';
import { NEIGHBOURS } from './neighbours.js';
import { subjectOf } from './wording.js';

/** The call in each run around which to show a change. */
export function centresOf(change: Change): Both<number | undefined> {
  return both((side) => change[side]?.index ?? change.otherIndex);
}

export function divergenceOf(change: Change, evidence: Both<Evidence>): DivergenceRow[] {
  const reports = (side: Side, part: 'before' | 'from'): CallReport[] =>
    (evidence[side].neighbours?.[part] ?? []).map((call) => evidence[side].describer.describeOutermost(call));
  const [before, after] = [both((side) => reports(side, 'before')), both((side) => reports(side, 'from'))];
  const centre = both((side) => {
    const shownCall = evidence[side].shownCall(change[side]?.index);
    if (!shownCall) return null;
    after[side].shift();
    return evidence[side].report(shownCall);
  });
  const lead = merge(before.a.reverse(), before.b.reverse()).slice(0, NEIGHBOURS).reverse();
  const tail = merge(after.a, after.b).slice(0, NEIGHBOURS - 1);
  // Where the other run has no corresponding point, its column stays empty.
  const hasCounterpart = evidence[opposite(sideOf(change))].neighbours !== undefined;
  const differs = ({ a, b }: Pair) => hasCounterpart && !(a && b && isSame(a, b) && a.result === b.result);
  return [
    ...lead.map((pair) => ({ ...pair, differs: false })),
    { ...centre, differs: true },
    ...tail.map((pair) => ({ ...pair, differs: differs(pair) })),
  ];
}

type Pair = Both<CallReport | null>;

function isSame(a: CallReport, b: CallReport): boolean {
  return subjectOf(a) === subjectOf(b);
}

/** Pairs calls of the same function. Where they differ, the list that is further from the other's next call goes on alone. */
function merge(ofA: CallReport[], ofB: CallReport[]): Pair[] {
  const pairs: Pair[] = [];
  const distance = (calls: readonly CallReport[], to: CallReport | undefined): number =>
    (to ? calls.findIndex((call) => isSame(call, to)) : -1) >>> 0;
  while (ofA.length > 0 || ofB.length > 0) {
    const [inA, inB] = [distance(ofA, ofB[0]), distance(ofB, ofA[0])];
    pairs.push({ a: (inA <= inB && ofA.shift()) || null, b: (inB <= inA && ofB.shift()) || null });
  }
  return pairs;
}
