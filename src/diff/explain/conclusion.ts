/** Makes one report of what the comparisons of all processes found. */

import { distinct, groupBy, least, sum } from '../../base/collections.js';
import { counted } from '../../base/units.js';
import type { CallReport } from '../../replay/report-types.js';
import type { Entry } from '../compare/changes.js';
import type { ProcessDiff } from '../process-diff.js';
import { type Difference, type DiffResult, type DiffSummary, differenceKinds } from '../report-types.js';
import type { Selection } from '../selection.js';
import { placeWords } from './wording.js';

const MOST_TIMING_REMARKS = 3;

export type Conclusion = Pick<DiffResult, 'differences' | 'divergence' | 'remarks'> &
  Pick<DiffSummary, 'ignored' | 'noise'>;

/** `others` are the entries that are about no one pair of processes. */
export function conclude(diffs: readonly ProcessDiff[], others: readonly Entry[], selection: Selection): Conclusion {
  const timed = diffs.flatMap((each) => each.timed).sort((x, y) => y.gainNs - x.gainNs);
  const ofCalls = diffs.flatMap(({ entries }) => entries);
  const all = merge([
    ...ofCalls,
    ...others.filter((entry) => !isToldAlready(entry, ofCalls)),
    ...timed.filter(({ proven }) => proven).map(({ entry }) => entry),
  ]);
  const admits = (difference: Difference) => selection.admits(difference.kind, functionsOf(difference));
  const differences = all.filter(admits);
  const hunches = merge(timed.filter(({ proven }) => !proven).map(({ entry }) => entry)).filter(admits);
  const divergences = diffs.map(({ divergence }) => divergence).filter(({ length }) => length > 0);
  return {
    differences: differenceKinds.flatMap((kind) => differences.filter((difference) => difference.kind === kind)),
    divergence: least(divergences, (rows) => Math.min(...rows.map(({ a, b }) => (b ?? a)?.startNs ?? 0))) ?? [],
    remarks: [
      ...distinct(diffs.flatMap(({ remarks }) => remarks)),
      ...hunches.slice(0, MOST_TIMING_REMARKS).map(remarkOf),
    ],
    ignored: sum(diffs, ({ ignored }) => ignored) + all.length - differences.length,
    noise: sum(diffs, ({ noise }) => noise),
  };
}

function functionsOf({ a, b }: Difference): string[] {
  return [a?.function, a?.via, b?.function, b?.via].filter((name) => name !== undefined);
}

function remarkOf({ message, count, b }: Difference): string {
  return `At ${placeWords(b)}, ${message}${count > 1 ? ` (${counted(count, 'call')})` : ''}.`;
}

/** A call that never returned in one run is a result already. */
function isToldAlready({ rule, a, b }: Entry, ofCalls: readonly Entry[]): boolean {
  const call = b ?? a;
  const isSame = (other: CallReport | null) =>
    other?.process.id === call?.process.id && (other?.parent ?? other?.index) === call?.index;
  return rule === 'unfinished-call' && ofCalls.some((entry) => isSame(b ? entry.b : entry.a));
}

function merge(entries: readonly Entry[]): Difference[] {
  return groupBy(entries, ({ key }) => key).map((alike) => {
    const [{ key: _, a, b, ...first }] = alike;
    const ranks = distinct(alike.flatMap((each) => each.ranks ?? (each.b ?? each.a)?.process.rank ?? []));
    const count = sum(alike, (each) => each.count);
    const message = first.undefinedBehaviour ? `${first.message}. ${blame(first.undefinedBehaviour)}` : first.message;
    return { ...first, message, count, ...(ranks.length > 0 && { ranks: ranks.sort((x, y) => x - y) }), a, b };
  });
}

function blame(misuse: string): string {
  return `The call ${misuse}, which is undefined behaviour: the program was always wrong, and the runs only show it differently.`;
}
