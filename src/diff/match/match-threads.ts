/**
 * Matches threads across runs by the call sites that they use, since ids and the order of starts vary.
 *
 * 1. A site group that several threads use in any run belongs to `SHARED`.
 * 2. The other groups that have the same thread as each other, in every run, form one matched thread.
 * 3. A group that some run lacks joins the matched thread with the most calls among those that have its thread in the other
 *    runs. If there is none, it belongs to `SHARED`.
 */
import { groupBy, least, obtain, sum } from '../../base/collections.js';
import type { ThreadRole } from '../survey/threads.js';
import type { SiteGroup } from './site-groups.js';

/** One thread of each run, whose calls are compared with each other. */
export interface MatchedThread {
  readonly id: number;
  /** One thread makes them in each run, so they can be aligned. Otherwise they are only counted. */
  readonly sequential: boolean;
  /** The program alone decides the order of its calls, and which of several like objects each uses. */
  readonly deterministic: boolean;
}

/** Stands for all threads that share their call sites with others. */
export const SHARED: MatchedThread = { id: 0, sequential: false, deterministic: false };

interface ThreadWork {
  /** By run. Undefined where a run lacks the groups. */
  readonly threads: readonly (ThreadRole | undefined)[];
  readonly groups: readonly SiteGroup[];
  readonly calls: number;
}

/** Groups that belong to `SHARED` are left out. */
export function matchThreads(groups: readonly SiteGroup[]): Map<SiteGroup, MatchedThread> {
  const unshared = groups.filter(({ callsByThread }) => callsByThread.every(({ length }) => length <= 1));
  const threadsOf = ({ callsByThread }: SiteGroup) => callsByThread.map(([only]) => only?.role);
  const works = groupBy(unshared, (group) =>
    threadsOf(group)
      .map((role) => role?.id)
      .join(),
  ).map(
    (own): ThreadWork => ({
      threads: threadsOf(own[0]),
      groups: own,
      calls: sum(own, ({ counts }) => sum(counts, Number)),
    }),
  );
  const whole = works.filter(({ threads }) => !threads.includes(undefined));
  const byOwner = new Map<ThreadWork, MatchedThread>();
  const matchedThreads = new Map<SiteGroup, MatchedThread>();
  for (const work of works) {
    const owner = ownerOf(work, whole);
    if (!owner) continue;
    const deterministic = owner.threads.every((role) => role?.deterministic);
    const matchedThread = obtain(byOwner, owner, () => ({ id: byOwner.size + 1, sequential: true, deterministic }));
    for (const group of work.groups) matchedThreads.set(group, matchedThread);
  }
  return matchedThreads;
}

function ownerOf(work: ThreadWork, whole: readonly ThreadWork[]): ThreadWork | undefined {
  const owners = whole.filter(({ threads }) => work.threads.every((role, run) => !role || role === threads[run]));
  return least(owners, ({ calls }) => -calls);
}
