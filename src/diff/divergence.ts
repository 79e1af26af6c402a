/** Lays the calls around the first difference side by side. */
import type { CallReport } from '../replay/report-types.js';
import { type Both, both, type Change, opposite, type Side, sideOf } from './changes.js';
import { type Evidence, NEIGHBOURS } from './evidence.js';
import type { DivergenceRow } from './report-types.js';
import { subjectOf } from './wording.js';

/** The call in each run around which to show a change. */
export function centresOf(change: Change): Both<number | undefined> {
  return both((side) => change[side]?.index ?? change.instead);
}

export function divergenceOf(change: Change, evidence: Both<Evidence>): DivergenceRow[] {
  const reports = (side: Side, part: 'before' | 'from'): CallReport[] =>
    (evidence[side].neighbourhood?.[part] ?? []).map((call) => evidence[side].describer.describeOutermost(call));
  const [before, after] = [both((side) => reports(side, 'before')), both((side) => reports(side, 'from'))];
  const centre = both((side) => {
    const exhibit = evidence[side].exhibit(change[side]?.index);
    if (!exhibit) return null;
    after[side].shift();
    return evidence[side].report(exhibit.call);
  });
  // Where the other run has no place to set beside the call, its column stays empty, and no row is a difference.
  const alone = evidence[opposite(sideOf(change))].neighbourhood === undefined;
  const lead = merge(before.a.reverse(), before.b.reverse(), alone).slice(0, NEIGHBOURS).reverse();
  return [...lead, { ...centre, differs: true }, ...merge(after.a, after.b, alone).slice(0, NEIGHBOURS - 1)];
}

/** Pairs calls of the same function, passing over one that the other list does not come to. */
function merge(
  [a, ...restOfA]: readonly CallReport[],
  [b, ...restOfB]: readonly CallReport[],
  alone: boolean,
): DivergenceRow[] {
  if (!a || !b) {
    return [a, ...restOfA, b, ...restOfB].flatMap((call) =>
      call ? [{ a: a ? call : null, b: a ? null : call, differs: !alone }] : [],
    );
  }
  const isAmong = (call: CallReport, others: readonly CallReport[]) =>
    others.some((other) => subjectOf(other) === subjectOf(call));
  if (isAmong(a, [b])) return [{ a, b, differs: a.result !== b.result }, ...merge(restOfA, restOfB, alone)];
  if (isAmong(a, restOfB)) return [{ a: null, b, differs: true }, ...merge([a, ...restOfA], restOfB, alone)];
  if (isAmong(b, restOfA)) return [{ a, b: null, differs: true }, ...merge(restOfA, [b, ...restOfB], alone)];
  return [{ a, b, differs: true }, ...merge(restOfA, restOfB, alone)];
}
