/** With several runs on a side, whatever differs between those is chance, and no difference between the sides. */
import { type Both, type Change, sides } from '../compare/changes.js';
import { compareCalls } from '../compare/compare.js';
import type { Digest } from '../hashing/hashed-process.js';
import type { Plan } from '../match/plan.js';

/** Counts that vary still differ where the gap between the sides is this many times the spread within either. */
const CLEAR_GAP = 3;

export function noiseTest(plan: Plan, digests: Both<readonly Digest[]>): (change: Change) => boolean {
  const varying = new Set<string>();
  for (const side of sides) {
    const [first, ...others] = digests[side];
    for (const other of others) {
      for (const change of first ? compareCalls(plan, { a: first, b: other }) : []) varying.add(keyOf(change));
    }
  }
  return (change) => varying.has(keyOf(change)) && !(change.type === 'surplus' && standsOut(change, digests.a.length));
}

/** Calls that come and go leave others over, which then pass for the same calls with other arguments. */
function keyOf({ type, place }: Change): string {
  return `${place.id} ${type === 'arguments' ? 'surplus' : type}`;
}

function standsOut({ place: { counts } }: Change, runsOfA: number): boolean {
  const [a, b] = [counts.slice(0, runsOfA), counts.slice(runsOfA)];
  const spread = Math.max(Math.max(...a) - Math.min(...a), Math.max(...b) - Math.min(...b));
  const gap = Math.max(Math.min(...a) - Math.max(...b), Math.min(...b) - Math.max(...a));
  return gap > CLEAR_GAP * spread;
}
