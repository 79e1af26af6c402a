/** What a diff lets pass, but should not keep quiet about. */

import { distinct, sum } from '../../base/collections.js';
import { type Both, both, opposite, sides } from '../compare/changes.js';
import type { Plan } from '../match/plan.js';
import type { Slack } from '../variance/count-variance.js';

const excuses: readonly (readonly [Slack, string])[] = [
  ['pool', 'pools grow with timing'],
  ['polling loop', 'polling loops turned more or less often'],
  ['thread set-up', 'more or fewer threads shared the same work'],
];

/** `runs` are the places of the sides' first runs among the plan's. */
export function remarksOn(plan: Plan, runs: Both<number>): string[] {
  const remarks = [...excusedCounts(plan, runs), ...unknownFunctions(plan, runs)];
  if (plan.treatments.some(({ slack }) => slack === 'autotuning')) {
    remarks.unshift(
      'A library chose kernels by timing them. Its choice, and the memory that it took, were not compared.',
    );
  }
  if (plan.driverOnly)
    remarks.unshift("Only some runs have a shared runtime, so only the driver's calls were compared.");
  return remarks;
}

function excusedCounts({ treatments }: Plan, runs: Both<number>): string[] {
  return excuses.flatMap(([slack, why]) => {
    const places = treatments
      .filter((each) => each.slack === slack && !each.place.sample.first.parent)
      .map(({ place }) => place);
    const surplus = (name: string) =>
      sum(places, (place) => (place.name === name ? (place.counts[runs.b] ?? 0) - (place.counts[runs.a] ?? 0) : 0));
    const varying = distinct(places.map(({ name }) => name)).filter((name) => surplus(name) !== 0);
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
