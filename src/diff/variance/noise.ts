/** With several runs on a side, whatever differs between those is chance, and no difference between the sides. */
import type { Change } from '../changes.js';
import { compareCalls } from '../compare/compare.js';
import type { HashedProcess } from '../hashing/hashed-process.js';
import type { Plan } from '../match/plan.js';
import { type Both, sides } from '../sides.js';

/** Varying counts differ if the gap between the sides is this many times either's range. Chosen, not measured. */
const CLEAR_GAP = 3;

export function noiseTest(plan: Plan, hashed: Both<readonly HashedProcess[]>): (change: Change) => boolean {
  const varying = new Set<string>();
  for (const side of sides) {
    const [first, ...others] = hashed[side];
    for (const other of others) {
      for (const change of first ? compareCalls(plan, { a: first, b: other }) : []) varying.add(keyOf(change));
    }
  }
  return (change) => varying.has(keyOf(change)) && !(change.type === 'extra' && standsOut(change, hashed.a.length));
}

/** Calls that come and go leave others over, which then pass for the same calls with other arguments. */
function keyOf({ type, group }: Change): string {
  return `${group.id} ${type === 'arguments' ? 'extra' : type}`;
}

function standsOut({ group: { counts } }: Change, runsOfA: number): boolean {
  const [a, b] = [counts.slice(0, runsOfA), counts.slice(runsOfA)];
  const spread = Math.max(Math.max(...a) - Math.min(...a), Math.max(...b) - Math.min(...b));
  const gap = Math.max(Math.min(...a) - Math.max(...b), Math.min(...b) - Math.max(...a));
  return gap > CLEAR_GAP * spread;
}
