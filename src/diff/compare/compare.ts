/**
 * Compares the calls of two runs of one process, one matched thread at a time.
 *
 * 1. A thread whose hash logs have equal checksums is the same. So, but for order, is a site group with equal sums.
 * 2. A sequential thread's logs are aligned, and the calls of differing groups within the hunks are unmatched. Of `SHARED`,
 *    all calls of differing groups are.
 * 3. Unmatched calls cancel or pair up, as unmatched-calls.ts says. What remains are the changes.
 * 4. Order is compared: on a deterministic thread for the groups that are otherwise equal, and in `SHARED` for neighbours.
 * 5. Groups whose counts vary are in no log, and go to compare-counts.ts.
 */
import { groupBy, sum } from '../../base/collections.js';
import { type CallRef, type Change, sideOf } from '../changes.js';
import type { HashLog } from '../hashing/hash-log.js';
import type { HashedProcess } from '../hashing/hashed-process.js';
import type { MatchedThread } from '../match/match-threads.js';
import type { Plan } from '../match/plan.js';
import type { SiteGroup } from '../match/site-groups.js';
import { type Both, both, opposite, type Side, sides } from '../sides.js';
import type { CallSite } from '../survey/call-site.js';
import { type Hunk, hunksOf } from './align.js';
import { compareCounts } from './compare-counts.js';
import { movesIn } from './order.js';
import { swapsIn } from './swaps.js';
import { UnmatchedCalls } from './unmatched-calls.js';

export function compareCalls(plan: Plan, hashed: Both<HashedProcess>): Change[] {
  const changes = plan.matchedThreads.flatMap((matchedThread) => {
    const [a, b] = sides.map((side) => hashed[side].hashLogs[matchedThread.id]);
    return a && b && a.checksum !== b.checksum ? compareThread(plan, matchedThread, { a, b }, hashed) : [];
  });
  return [...changes, ...compareCounts(plan, hashed)];
}

function compareThread(
  plan: Plan,
  matchedThread: MatchedThread,
  hashLogs: Both<HashLog>,
  hashed: Both<HashedProcess>,
): Change[] {
  const agrees = ({ id }: SiteGroup): boolean => hashed.a.sums[id] === hashed.b.sums[id];
  const changes = plan.policies.some((each) => each.matchedThread === matchedThread && !agrees(each.group))
    ? unmatchedChanges(matchedThread, hashLogs, hashed, agrees)
    : [];
  if (!matchedThread.sequential) {
    return [...changes.map((change) => attributed(change, plan, hashed)), ...swapsIn(plan, hashed)];
  }
  if (!matchedThread.deterministic) return changes;
  const ordered = both((side) => ({
    hashLog: hashLogs[side],
    callSites: hashed[side].survey.callSites,
    groups: hashed[side].policies.map((each) => (each && agrees(each.group) ? each.group : undefined)),
  }));
  return [...changes, ...movesIn(ordered)];
}

function unmatchedChanges(
  matchedThread: MatchedThread,
  hashLogs: Both<HashLog>,
  hashed: Both<HashedProcess>,
  agrees: (group: SiteGroup) => boolean,
) {
  const unmatched = new UnmatchedCalls();
  const differing = both((side) => hashed[side].policies.map((each) => each && !agrees(each.group) && each.group));
  const enter = (side: Side, hunk: Hunk, offset: number): void => {
    const [hashLog, position] = [hashLogs[side], hunk[side].from + offset];
    if (position >= hunk[side].to) return;
    const id = hashLog.callSite(position);
    const [group, callSite] = [differing[side][id], hashed[side].survey.callSites[id]];
    if (!group || !callSite) return;
    const [other, { from, to }] = [hashLogs[opposite(side)], hunk[opposite(side)]];
    const beside = Math.min(from + offset, to);
    unmatched.add(group, {
      side,
      callSite,
      index: hashLog.index(position),
      inputHash: hashLog.inputHash(position),
      outcome: hashLog.outcome(position),
      count: 1,
      otherIndex: matchedThread.sequential && other.length > 0 ? indexBeside(other, beside) : undefined,
      atEnd: to === other.length,
    });
  };
  const everything = both((side) => ({ from: 0, to: hashLogs[side].length }));
  for (const hunk of matchedThread.sequential ? hunksOf(hashLogs.a, hashLogs.b) : [everything]) {
    const longest = Math.max(hunk.a.to - hunk.a.from, hunk.b.to - hunk.b.from);
    for (let offset = 0; offset < longest; offset++) {
      enter('a', hunk, offset);
      enter('b', hunk, offset);
    }
  }
  return unmatched.close();
}

/** Past the end of the log, it lies between two indices. */
function indexBeside(hashLog: HashLog, position: number): number {
  return position < hashLog.length ? hashLog.index(position) : hashLog.index(hashLog.length - 1) + 0.5;
}

/** Without an order, any of several equal calls may be left over. The one to show is on the line that has too many. */
function attributed(change: Change, plan: Plan, hashed: Both<HashedProcess>): Change {
  if (change.type !== 'extra') return change;
  const side = sideOf(change);
  const callSites = both((each) => change.group.callSites[plan.surveys.indexOf(hashed[each].survey)] ?? []);
  const countAt = (all: readonly CallSite[], { caller }: CallSite): number =>
    sum(all, (callSite) => (callSite.caller.path.lines === caller.path.lines ? callSite.count : 0));
  const candidates = groupBy(callSites[side], ({ caller }) => caller.path.lines)
    .map(([callSite]) => callSite)
    .filter(
      (callSite) => countAt(callSites[side], callSite) - countAt(callSites[opposite(side)], callSite) === change.count,
    );
  const [candidate] = candidates;
  const lines = change[side]?.callSite.caller.path.lines;
  if (!candidate || candidates.some(({ caller }) => caller.path.lines === lines)) return change;
  const ref: CallRef = { callSite: candidate, index: candidate.first.index };
  return { ...change, [side]: ref };
}
