/**
 * Compares the site groups whose number of calls varies between equal runs. Only these are changes:
 *
 * 1. For the same function and inputs, one run has a failure that the other lacks.
 * 2. Otherwise, each run has an output for them that the other lacks.
 * 3. The user's own code polls in one run, and not at all in the other.
 * 4. A pool is far larger in one run.
 */
import { groupBy, least, sum } from '../../base/collections.js';
import type { CallRef, Change, ChangeType } from '../changes.js';
import { resultIn } from '../hashing/call-hasher.js';
import type { HashedProcess, OutcomeCount } from '../hashing/hashed-process.js';
import type { ComparePolicy, Plan } from '../match/plan.js';
import { type Both, both, opposite, type Side, sides } from '../sides.js';

/** A pool that is this many times larger, and by this many objects, did not grow by chance. Chosen, not measured. */
const GROWTH_FACTOR = 4;
const GROWTH_FLOOR = 64;

type Outcomes = ReadonlyMap<number, OutcomeCount>;

const NONE: Outcomes = new Map();

export function compareCounts(plan: Plan, hashed: Both<HashedProcess>): Change[] {
  const inputHashes = new Set(sides.flatMap((side) => [...hashed[side].outcomesByInput.keys()]));
  const changes = [...inputHashes].flatMap((inputHash) => {
    return compareOutcomes(
      both((side) => hashed[side].outcomesByInput.get(inputHash) ?? NONE),
      hashed,
    );
  });
  const runs = both((side) => plan.surveys.indexOf(hashed[side].survey));
  return [...changes, ...newPolls(plan, runs), ...outgrownPools(plan, runs)];
}

function compareOutcomes(outcomes: Both<Outcomes>, hashed: Both<HashedProcess>): Change[] {
  const own = both((side) => [...outcomes[side]].filter(([outcome]) => !outcomes[opposite(side)].has(outcome)));
  const failure = both((side) => own[side].find(([outcome]) => isUnsuccessful(outcome))?.[1]);
  const success = both((side) => own[side].find(([outcome]) => !isUnsuccessful(outcome))?.[1]);
  const change = (type: ChangeType, side: Side, calls: Both<OutcomeCount | undefined>): Change[] => {
    const call = calls[side];
    const group = call && hashed[side].policies[call.callSite.id]?.group;
    return group ? [{ type, group, count: call.count, ...calls }] : [];
  };
  const failed = sides.findLast((side) => failure[side]);
  if (!failed) return success.a && success.b ? change('outputs', 'b', success) : [];
  const calls = both((side) => failure[side] ?? success[side] ?? outcomes[side].values().next().value);
  // The other run's successes may have been counted, and not logged.
  const name = calls[failed]?.callSite.fn.name;
  const { counts } = hashed[opposite(failed)].survey.process;
  const asked = calls[opposite(failed)] || counts.some(({ fn, byProgram }) => fn.name === name && byProgram > 0);
  return change(asked ? 'result' : 'extra', failed, calls);
}

/** It failed or never returned. Not-ready results are left out before outcomes are counted. */
function isUnsuccessful(outcome: number): boolean {
  return resultIn(outcome) !== 0;
}

/** The user's own code polls in one run, and in that function not at all in the other. */
function newPolls({ policies }: Plan, runs: Both<number>): Change[] {
  return policies
    .filter(({ variance, group }) => variance === 'poll' && !group.byLibrary)
    .flatMap((policy) => extraCallsIn([policy], runs, (_, fewer) => fewer === 0));
}

function outgrownPools({ policies }: Plan, runs: Both<number>): Change[] {
  const pools = policies.filter(({ variance }) => variance === 'pool');
  return groupBy(pools, ({ group }) => group.name).flatMap((policies) =>
    extraCallsIn(policies, runs, (more, fewer) => more >= GROWTH_FACTOR * fewer && more >= fewer + GROWTH_FLOOR),
  );
}

function extraCallsIn(
  policies: readonly ComparePolicy[],
  runs: Both<number>,
  matters: (more: number, fewer: number) => boolean,
): Change[] {
  const groups = policies.map(({ group }) => group);
  const totals = both((side) => sum(groups, ({ counts }) => counts[runs[side]] ?? 0));
  const side = totals.a > totals.b ? 'a' : 'b';
  const [more, fewer] = [totals[side], totals[opposite(side)]];
  if (more === fewer || !matters(more, fewer)) return [];
  const group = least(groups, ({ counts }) => (counts[runs[opposite(side)]] ?? 0) - (counts[runs[side]] ?? 0));
  const callSite = least(group?.callSites[runs[side]] ?? [], ({ count }) => -count);
  if (!group || !callSite) return [];
  const ref: CallRef = { callSite, index: callSite.first.index };
  return [{ type: 'extra', group, count: more - fewer, a: undefined, b: undefined, [side]: ref }];
}
