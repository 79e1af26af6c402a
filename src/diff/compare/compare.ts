/** Compares the calls of two runs of one process. */

import { groupBy, sum } from '../../base/collections.js';
import type { Tape } from '../hashing/hash-log.js';
import type { Digest } from '../hashing/hashed-process.js';
import type { Plan } from '../match/plan.js';
import type { Strand } from '../match/sequences.js';
import type { Place } from '../match/site-groups.js';
import type { Source } from '../survey/survey.js';
import { type Hunk, hunksOf } from './align.js';
import { type Both, both, type CallRef, type Change, opposite, type Side, sideOf, sides } from './changes.js';
import { slackChanges } from './compare-counts.js';
import { movesIn } from './order.js';
import { swapsIn } from './swaps.js';
import { Ledger } from './unmatched-calls.js';

export function compareCalls(plan: Plan, digests: Both<Digest>): Change[] {
  const changes = plan.strands.flatMap((strand) => {
    const [a, b] = sides.map((side) => digests[side].tapes[strand.id]);
    return a && b && a.checksum !== b.checksum ? compareStrand(plan, strand, { a, b }, digests) : [];
  });
  return [...changes, ...slackChanges(plan, digests)];
}

function compareStrand(plan: Plan, strand: Strand, tapes: Both<Tape>, digests: Both<Digest>): Change[] {
  const agrees = ({ id }: Place): boolean => digests.a.sums[id] === digests.b.sums[id];
  const changes = plan.treatments.some((each) => each.strand === strand && !agrees(each.place))
    ? leftoversOf(strand, tapes, digests, agrees)
    : [];
  if (!strand.sequential) {
    return [...changes.map((change) => attributed(change, plan, digests)), ...swapsIn(plan, digests)];
  }
  if (!strand.orderly) return changes;
  const tracks = both((side) => ({
    tape: tapes[side],
    sources: digests[side].survey.sources,
    places: digests[side].treatments.map((each) => (each?.ordered && agrees(each.place) ? each.place : undefined)),
  }));
  return [...changes, ...movesIn(tracks)];
}

function leftoversOf(strand: Strand, tapes: Both<Tape>, digests: Both<Digest>, agrees: (place: Place) => boolean) {
  const ledger = new Ledger();
  const disputed = both((side) => digests[side].treatments.map((each) => each && !agrees(each.place) && each.place));
  const enter = (side: Side, hunk: Hunk, offset: number): void => {
    const [tape, position] = [tapes[side], hunk[side].from + offset];
    if (position >= hunk[side].to) return;
    const id = tape.source(position);
    const [place, source] = [disputed[side][id], digests[side].survey.sources[id]];
    if (!place || !source) return;
    const [other, { from, to }] = [tapes[opposite(side)], hunk[opposite(side)]];
    const beside = Math.min(from + offset, to);
    ledger.add(place, {
      side,
      source,
      index: tape.index(position),
      question: tape.question(position),
      outcome: tape.outcome(position),
      count: 1,
      instead: strand.sequential && other.length > 0 ? indexBeside(other, beside) : undefined,
      late: to === other.length,
    });
  };
  const everything = both((side) => ({ from: 0, to: tapes[side].length }));
  for (const hunk of strand.sequential ? hunksOf(tapes.a, tapes.b) : [everything]) {
    const longest = Math.max(hunk.a.to - hunk.a.from, hunk.b.to - hunk.b.from);
    for (let offset = 0; offset < longest; offset++) {
      enter('a', hunk, offset);
      enter('b', hunk, offset);
    }
  }
  return ledger.close();
}

/** Past the end of the tape, it lies between two indices. */
function indexBeside(tape: Tape, position: number): number {
  return position < tape.length ? tape.index(position) : tape.index(tape.length - 1) + 0.5;
}

/** Without an order, any of several equal calls may be left over. The one to show is on the line that has too many. */
function attributed(change: Change, plan: Plan, digests: Both<Digest>): Change {
  if (change.type !== 'surplus') return change;
  const side = sideOf(change);
  const sources = both((each) => change.place.sources[plan.surveys.indexOf(digests[each].survey)] ?? []);
  const countAt = (all: readonly Source[], { caller }: Source): number =>
    sum(all, (source) => (source.caller.path.lines === caller.path.lines ? source.count : 0));
  const suspects = groupBy(sources[side], ({ caller }) => caller.path.lines)
    .map(([source]) => source)
    .filter((source) => countAt(sources[side], source) - countAt(sources[opposite(side)], source) === change.count);
  const [suspect] = suspects;
  const lines = change[side]?.source.caller.path.lines;
  if (!suspect || suspects.some(({ caller }) => caller.path.lines === lines)) return change;
  const ref: CallRef = { source: suspect, index: suspect.first.index };
  return { ...change, [side]: ref };
}
