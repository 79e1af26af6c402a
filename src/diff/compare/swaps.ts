/** Threads that share work have no one order, but within a task, one call may always follow another. */

import type { CallRef, Change } from '../changes.js';
import type { HashedProcess } from '../hashing/hashed-process.js';
import type { Plan } from '../match/plan.js';
import { type Both, both } from '../sides.js';

/** Fewer calls could all come in one order by chance. Chosen, not measured. */
const FEWEST_CALLS = 4;

/** Neighbours that always come in one order in A, and always in the other in B. */
export function swapsIn(plan: Plan, hashed: Both<HashedProcess>): Change[] {
  const runs = both((side) => plan.surveys.indexOf(hashed[side].survey));
  return plan.policies.flatMap(({ group }): Change[] => {
    const other = plan.policies[hashed.a.predecessors.of(group)]?.group;
    const count = group.counts[runs.a] ?? 0;
    if (!other || count < FEWEST_CALLS || hashed.b.predecessors.of(other) !== group.id) return [];
    const calls = both((side): CallRef | undefined => {
      const callSite = group.callSites[runs[side]]?.[0];
      return callSite && { callSite, index: callSite.first.index };
    });
    return [{ type: 'order', group, count, ...calls }];
  });
}
