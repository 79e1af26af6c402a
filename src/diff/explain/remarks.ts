/** Remarks: what was not compared, or differs without counting as a difference. */

import { sourceSubjects } from '../../api/sources.js';
import { distinct, sum } from '../../base/collections.js';
import { someOf } from '../../base/units.js';
import type { Plan } from '../match/plan.js';
import { type Both, both, opposite, sides } from '../sides.js';
import type { Drift } from '../steps/drift.js';
import type { VarianceReason } from '../variance/count-variance.js';

const explanations: readonly (readonly [VarianceReason, string])[] = [
  ['pool', 'pools grow with timing'],
  ['polling loop', 'polling loops turned more or less often'],
  ['thread set-up', 'more or fewer threads shared the same work'],
];

/** `runs` are the indices of the sides' first runs among the plan's. */
export function remarksOn(plan: Plan, runs: Both<number>, drift: Drift): string[] {
  const remarks = [
    ...driftingArguments(plan, drift),
    ...varyingCounts(plan, runs),
    ...unknownFunctions(plan, runs),
    ...unevenSources(plan),
  ];
  if (plan.policies.some(({ variance }) => variance === 'autotuning')) {
    remarks.unshift(
      'A library chose kernels by timing them. Its choice, and the memory that it took, were not compared.',
    );
  }
  if (plan.driverOnly)
    remarks.unshift("Only some runs have a shared runtime, so only the driver's calls were compared.");
  return remarks;
}

function unevenSources({ uneven, surveys }: Plan): string[] {
  return uneven.list
    .filter((source) => surveys.some(({ callSites }) => callSites.some(({ fn }) => fn.domain.source === source)))
    .map((source) => `Only some runs show ${sourceSubjects[source]}, so those were not compared.`);
}

function driftingArguments({ policies }: Plan, drift: Drift): string[] {
  const names = distinct([...drift.keys()].flatMap((id) => policies[id]?.group.name ?? []));
  if (names.length === 0) return [];
  return [`Some arguments of ${someOf(names)} change from step to step in both runs, and were not compared.`];
}

function varyingCounts({ policies }: Plan, runs: Both<number>): string[] {
  return explanations.flatMap(([variance, why]) => {
    const groups = policies
      .filter((each) => each.variance === variance && !each.group.sample.first.parent)
      .map(({ group }) => group);
    const extraCalls = (name: string) =>
      sum(groups, (group) => (group.name === name ? (group.counts[runs.b] ?? 0) - (group.counts[runs.a] ?? 0) : 0));
    const varying = distinct(groups.map(({ name }) => name)).filter((name) => extraCalls(name) !== 0);
    return varying.length > 0 ? [`The number of ${varying.join(', ')} calls differs, as ${why}.`] : [];
  });
}

/** Entry points newer than the recorder are only counted. */
function unknownFunctions({ surveys }: Plan, runs: Both<number>): string[] {
  const names = both((side) => {
    const counts = surveys[runs[side]]?.process.counts ?? [];
    return distinct(counts.filter(({ fn, byProgram }) => fn.unknown && byProgram > 0).map(({ fn }) => fn.name));
  });
  return sides.flatMap((side) => {
    const own = names[side].filter((name) => !names[opposite(side)].includes(name));
    const list = own.sort().join(', ');
    return own.length > 0 ? [`Only ${side.toUpperCase()} calls ${list}, which the recorder does not know.`] : [];
  });
}
