/** Threads that share work have no one order, but within a task, one call may always follow another. */

import type { Digest } from '../hashing/hashed-process.js';
import type { Plan } from '../match/plan.js';
import type { Place } from '../match/site-groups.js';
import { type Both, both, type CallRef, type Change } from './changes.js';

/** So many calls in the same order are no accident. */
const FEWEST_CALLS = 4;
const VARIOUS = -1;

export class Successions {
  /** By place id: the place of the call that came before each of its calls on their threads, if that is always the same. */
  private readonly before: (number | undefined)[] = [];
  /** By thread id. */
  private readonly latest: (number | undefined)[] = [];

  add(thread: number, place: number): void {
    const previous = this.latest[thread] ?? VARIOUS;
    this.before[place] = (this.before[place] ?? previous) === previous ? previous : VARIOUS;
    this.latest[thread] = place;
  }

  predecessorOf({ id }: Place): number {
    return this.before[id] ?? VARIOUS;
  }
}

/** Neighbours that always come in one order in A, and always in the other in B. */
export function swapsIn(plan: Plan, digests: Both<Digest>): Change[] {
  const runs = both((side) => plan.surveys.indexOf(digests[side].survey));
  return plan.treatments.flatMap(({ place }): Change[] => {
    const other = plan.treatments[digests.a.successions.predecessorOf(place)]?.place;
    const count = place.counts[runs.a] ?? 0;
    if (!other || count < FEWEST_CALLS || digests.b.successions.predecessorOf(other) !== place.id) return [];
    const calls = both((side): CallRef | undefined => {
      const source = place.sources[runs[side]]?.[0];
      return source && { source, index: source.first.index };
    });
    return [{ type: 'order', place, count, ...calls }];
  });
}
