/** Compares the calls whose number is chance: what they were answered, and whether they are far too many. */

import { groupBy, least, sum } from '../../base/collections.js';
import { isFailure } from '../../replay/model/codes.js';
import { NO_RESULT } from '../../trace/call.js';
import { resultIn } from '../hashing/call-hasher.js';
import type { Digest, Sighting } from '../hashing/hashed-process.js';
import type { Plan, Treatment } from '../match/plan.js';
import { type Both, both, type CallRef, type Change, type ChangeType, opposite, type Side, sides } from './changes.js';

/** A pool that is this many times larger, and by this many objects, did not grow by chance. */
const GROWTH_FACTOR = 4;
const GROWTH_FLOOR = 64;

type Outcomes = ReadonlyMap<number, Sighting>;

const NONE: Outcomes = new Map();

export function slackChanges(plan: Plan, digests: Both<Digest>): Change[] {
  const questions = new Set(sides.flatMap((side) => [...digests[side].answers.keys()]));
  const answers = [...questions].flatMap((question) => {
    return compareAnswers(
      both((side) => digests[side].answers.get(question) ?? NONE),
      digests,
    );
  });
  const runs = both((side) => plan.surveys.indexOf(digests[side].survey));
  return [...answers, ...newPolls(plan, runs), ...outgrownPools(plan, runs)];
}

function compareAnswers(outcomes: Both<Outcomes>, digests: Both<Digest>): Change[] {
  const own = both((side) => [...outcomes[side]].filter(([outcome]) => !outcomes[opposite(side)].has(outcome)));
  const failure = both((side) => own[side].find(([outcome]) => wentWrong(outcome))?.[1]);
  const success = both((side) => own[side].find(([outcome]) => !wentWrong(outcome))?.[1]);
  const change = (type: ChangeType, side: Side, calls: Both<Sighting | undefined>): Change[] => {
    const call = calls[side];
    const place = call && digests[side].treatments[call.source.id]?.place;
    return place ? [{ type, place, count: call.count, ...calls }] : [];
  };
  const failed = sides.findLast((side) => failure[side]);
  if (!failed) return success.a && success.b ? change('outputs', 'b', success) : [];
  const calls = both((side) => failure[side] ?? success[side] ?? outcomes[side].values().next().value);
  // The other run's successes may have been counted, and not logged.
  const name = calls[failed]?.source.fn.name;
  const { counts } = digests[opposite(failed)].survey.process;
  const asked = calls[opposite(failed)] || counts.some(({ fn, byProgram }) => fn.name === name && byProgram > 0);
  return change(asked ? 'result' : 'surplus', failed, calls);
}

function wentWrong(outcome: number): boolean {
  return isFailure(resultIn(outcome)) || resultIn(outcome) === NO_RESULT;
}

/** The user's own code polls in one run, and in that function not at all in the other. */
function newPolls({ treatments }: Plan, runs: Both<number>): Change[] {
  return treatments
    .filter(({ slack, place }) => slack === 'poll' && !place.byLibrary)
    .flatMap((treatment) => surplusOf([treatment], runs, (_, fewer) => fewer === 0));
}

function outgrownPools({ treatments }: Plan, runs: Both<number>): Change[] {
  const pools = treatments.filter(({ slack }) => slack === 'pool');
  return groupBy(pools, ({ place }) => place.name).flatMap((group) =>
    surplusOf(group, runs, (more, fewer) => more >= GROWTH_FACTOR * fewer && more >= fewer + GROWTH_FLOOR),
  );
}

function surplusOf(
  group: readonly Treatment[],
  runs: Both<number>,
  matters: (more: number, fewer: number) => boolean,
): Change[] {
  const places = group.map(({ place }) => place);
  const totals = both((side) => sum(places, ({ counts }) => counts[runs[side]] ?? 0));
  const side = totals.a > totals.b ? 'a' : 'b';
  const [more, fewer] = [totals[side], totals[opposite(side)]];
  if (more === fewer || !matters(more, fewer)) return [];
  const place = least(places, ({ counts }) => (counts[runs[opposite(side)]] ?? 0) - (counts[runs[side]] ?? 0));
  const source = least(place?.sources[runs[side]] ?? [], ({ count }) => -count);
  if (!place || !source) return [];
  const ref: CallRef = { source, index: source.first.index };
  return [{ type: 'surplus', place, count: more - fewer, a: undefined, b: undefined, [side]: ref }];
}
