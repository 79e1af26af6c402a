/** Says what of a job's operations could not be compared, so that silence about them does not pass for agreement. */
import { distinct, least } from '../../../base/collections.js';
import { counted, formatRanks } from '../../../base/units.js';
import { hashedInterval, type Interval } from './checkpoints.js';
import { hashesOf, heldBy, knownRuns, referencesAmong, type Side } from './compare.js';
import { jobRankOf, type Member } from './members.js';
import { communicatorName } from './mismatch.js';
import { pairsOf } from './pairs.js';

interface Gap extends Interval {
  readonly what: string;
  readonly sides: readonly Side[];
  readonly members: readonly Member[];
}

/** Each list is in order. */
function overlapOf(first: readonly Interval[], second: readonly Interval[]): Interval[] {
  const common: Interval[] = [];
  for (let i = 0, j = 0; i < first.length && j < second.length; ) {
    const [a, b] = [first[i] as Interval, second[j] as Interval];
    const [from, to] = [Math.max(a.from, b.from), Math.min(a.to, b.to)];
    if (from <= to) common.push({ from, to });
    if (a.to < b.to) i++;
    else j++;
  }
  return common;
}

function outside(intervals: readonly Interval[]): Interval[] {
  return [{ to: 0 }, ...intervals].map(({ to }, at) => ({ from: to + 1, to: (intervals[at]?.from ?? Infinity) - 1 }));
}

/** What both traces hold, and the digests neither exactly nor between two hashes. */
function gapsBetween(a: Side, b: Side): Interval[] {
  if (!a.channel.held && !b.channel.held) return [];
  const [first, second] = [hashesOf(a), hashesOf(b)];
  const hashed = first && second && hashedInterval(first, second);
  const unhashed = overlapOf(overlapOf(heldBy(a), heldBy(b)), outside(hashed ? [hashed] : []));
  return unhashed.length > 0 ? overlapOf(unhashed, outside(overlapOf(knownRuns(a), knownRuns(b)))) : [];
}

function gapsIn(members: readonly Member[]): Gap[] {
  const between = (a: Side, b: Side, what: string): Gap[] =>
    a === b ? [] : gapsBetween(a, b).map((interval) => ({ ...interval, what, sides: [a, b], members }));
  const isCut = ({ communicator: { collectives, sends, receives } }: Member): boolean =>
    [collectives, ...sends, ...receives].some(({ held }) => held);
  if (!members.some(isCut)) return [];
  const sides = members.map((member) => ({ ...member, channel: member.communicator.collectives }));
  return [
    ...referencesAmong(sides).flatMap((reference) => sides.flatMap((side) => between(side, reference, 'collectives'))),
    ...pairsOf(members).flatMap(({ sender, receiver }) => between(sender, receiver, 'sends and receives')),
  ];
}

function tracesOf(members: readonly Member[]): string {
  return `add the traces of ${formatRanks(distinct(members.map(jobRankOf)).sort((a, b) => a - b))}`;
}

function unhashedOperations(communicators: readonly (readonly Member[])[]): string[] {
  const gaps = communicators.flatMap(gapsIn);
  const widest = least(gaps, ({ from, to }) => from - to);
  if (!widest) return [];
  const { what, from, to, members } = widest;
  const isAlone = gaps.every((gap) => gap.members === members && gap.what === what && gap.from >= from && gap.to <= to);
  const cut = gaps.flatMap(({ sides }) => sides.filter(({ channel }) => channel.held));
  return [
    `whether ranks agree on ${what} ${from} to ${to} of ${communicatorName(members)}${isAlone ? '' : ', and on other such stretches'} (the digests hold no hash of them: ${tracesOf(cut)})`,
  ];
}

function forgottenOrders(communicators: readonly (readonly Member[])[]): string[] {
  const cut = communicators
    .filter(({ length }) => length > 1)
    .flatMap((members) => members.filter(({ summary }) => summary.interleavings.some(({ isAbridged }) => isAbridged)));
  return cut.length > 0
    ? [`the earlier order of collectives across communicators (the digests hold only its end: ${tracesOf(cut)})`]
    : [];
}

/** Where a launcher numbers the ranks, `Summary.missingRanks` names the absent ones. */
function absentRanks(communicators: readonly (readonly Member[])[]): string[] {
  const absentFrom = (members: readonly Member[]): number =>
    members.reduce((most, { communicator }) => Math.max(most, communicator.size), 0) - members.length;
  const isUsed = ({ communicator: { collectives, sends, receives } }: Member): boolean =>
    collectives.issued + sends.length + receives.length > 0;
  const unnumbered = communicators.filter(
    (members) =>
      absentFrom(members) > 0 && members.some(isUsed) && members.every(({ summary }) => summary.process.rank === null),
  );
  const worst = least(unnumbered, (members) => -absentFrom(members));
  return worst ? [`the NCCL calls of ${counted(absentFrom(worst), 'rank')} of ${communicatorName(worst)}`] : [];
}

/** Phrases for `Summary.unseen`. */
export function uncompared(communicators: readonly (readonly Member[])[]): string[] {
  return [absentRanks, unhashedOperations, forgottenOrders].flatMap((find) => find(communicators));
}
