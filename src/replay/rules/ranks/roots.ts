/** The ranks at the root of a group of waits. */
import { distinct, groupBy, least } from '../../../base/collections.js';
import type { ChannelSummary } from '../collectives/summary.js';
import { isCrash } from '../stalls/hangs.js';
import {
  CUT_SHORT_WARNING_NS,
  DIED_FIRST_NS,
  RANK_WAIT_NS,
  SIGN_OF_LIFE_NS,
  STUCK_NS,
  USUAL_PAUSE_FACTOR,
  USUAL_PAUSE_TIMES,
} from '../stalls/thresholds.js';
import type { Holdup, Rank, Wait, WaitGraph } from './wait-graph.js';

/**
 * - `failed`: it faulted, or ended before those that wait for it.
 * - `away`: it is in no call, and has not come to an operation that others are in.
 * - `blocked`: it has not come either, and is in a call that waits for no other rank.
 * - `held`: it has issued the operation, but its GPU is still at earlier work.
 */
export type Trouble = 'failed' | 'away' | 'blocked' | 'held';

export interface Hang {
  readonly holdups: readonly Holdup[];
  readonly ranks: readonly Rank[];
  /** Undefined where no rank of the trace is to blame. */
  readonly trouble: Trouble | undefined;
  readonly roots: readonly Rank[];
  /** The other ranks' waits, those nearest to the roots first. Empty if a death ended them before they could wait. */
  readonly chain: readonly (readonly [Wait, ...Wait[]])[];
}

function isForAbsent({ holdup }: Wait): boolean {
  return holdup.absent.length > 0;
}

function longest(waits: Iterable<Wait>): Wait | undefined {
  return least(waits, ({ ageNs }) => -ageNs);
}

function tailsOf({ summary }: Rank): ChannelSummary['tail'][] {
  const channels = summary?.communicators.flatMap((each) => [each.collectives, ...each.sends, ...each.receives]) ?? [];
  return channels.map(({ tail }) => tail);
}

function sinceLastOperation(rank: Rank): number {
  return rank.ending.time - tailsOf(rank).reduce((latest, { startsNs }) => Math.max(latest, startsNs.at(-1) ?? 0), 0);
}

/** The longest pause between two operations that the rank keeps making, over the time for which all are known. */
function usualPauseOf(rank: Rank): number {
  const tails = tailsOf(rank);
  const since = tails.reduce((latest, { from, startsNs: [first = 0] }) => Math.max(latest, from > 1 ? first : 0), 0);
  const times = tails.flatMap(({ startsNs }) => startsNs.filter((time) => time >= since)).sort((a, b) => a - b);
  const pauses = times.slice(1).map((time, at) => time - (times[at] as number));
  return pauses.sort((a, b) => b - a)[USUAL_PAUSE_TIMES - 1] ?? 0;
}

/** The stage of a pipeline may wait for seconds in every step. */
function isOverdue({ rank, ageNs }: Wait): boolean {
  return ageNs >= RANK_WAIT_NS && (rank.ending.kind === 'timeout' || ageNs >= USUAL_PAUSE_FACTOR * usualPauseOf(rank));
}

/** By the signals with which a scheduler or a terminal ends a whole job, or with a shell's status for one. */
function wasStopped({ ending }: Rank): boolean {
  if (ending.kind === 'exit') return [129, 130, 143].includes(ending.code ?? 0);
  return ending.kind === 'abrupt' && ['SIGHUP', 'SIGINT', 'SIGTERM'].includes(ending.signal ?? '');
}

function hasFailed({ ending }: Rank): boolean {
  return ending.kind === 'exit' ? Boolean(ending.code) : isCrash(ending);
}

/** How much sooner the rank ended than another of its host. */
function leadOver(rank: Rank, other: Rank): number {
  return Number(other.origin - rank.origin) + other.ending.time - rank.ending.time;
}

/** For ranks of one host. The watcher looks the more rarely, the longer a process has been idle. */
function endedSooner(rank: Rank, other: Rank): boolean {
  const lead = leadOver(rank, other);
  return lead >= DIED_FIRST_NS + Math.min(rank.idleNs, SIGN_OF_LIFE_NS) || (lead > 0 && hasFailed(rank));
}

/** Across hosts only durations are compared, each on its own clock. */
function endedBefore(rank: Rank, { rank: other, ageNs }: Wait): boolean {
  const { ending, idleNs } = rank;
  if (ending.kind === 'running' || ending.kind === 'timeout' || rank === other) return false;
  if (other.ending.kind === 'running' || other.ending.kind === 'timeout') return true;
  if (rank.bootId !== '' && rank.bootId === other.bootId) return endedSooner(rank, other);
  return ageNs - sinceLastOperation(rank) >= RANK_WAIT_NS || (hasFailed(rank) && idleNs < CUT_SHORT_WARNING_NS);
}

/** A rank that a timeout ends after a long wait is the first to die, and is not the cause. */
function diedFirst(ranks: readonly Rank[], waits: readonly Wait[]): Rank[] {
  const witness = longest(waits.filter(({ rank }) => !hasFailed(rank))) ?? longest(waits);
  const died = ranks.filter(
    (rank) => witness && endedBefore(rank, witness) && rank.waits.every(({ ageNs }) => ageNs < RANK_WAIT_NS),
  );
  // A launcher ends the rest of a host's ranks soon after the first.
  return groupBy(died, ({ bootId }) => bootId).flatMap((onHost) => {
    const first = least(onHost, (rank) => leadOver(onHost[0], rank)) ?? onHost[0];
    return onHost.filter((rank) => leadOver(first, rank) < DIED_FIRST_NS);
  });
}

/** Those of the first list that is not empty. */
function firstOf(...lists: readonly Rank[][]): Rank[] {
  return lists.find(({ length }) => length > 0) ?? [];
}

function rootsOf(
  holdups: readonly Holdup[],
  ranks: readonly Rank[],
  failing: ReadonlySet<string>,
): [Trouble, Rank[]][] {
  const waits = holdups.flatMap((holdup) => holdup.waits);
  const absent = distinct(holdups.flatMap((holdup) => holdup.absent));
  const isAhead = (rank: Rank): boolean => rank.waits.some(isForAbsent);
  const died = diedFirst(ranks, waits);
  const isAbsent = new Set(absent);
  const away = absent.filter(({ blocked }) => (blocked?.durationNs ?? 0) < STUCK_NS && !blocked?.result);
  const held = distinct(waits.map(({ rank }) => rank)).filter(({ runs }) => runs === 'other kernels');
  return [
    [
      'failed',
      firstOf(
        ranks.filter(({ hasFaulted }) => hasFaulted),
        absent.filter((rank) => failing.has(rank.process.id) && !isAhead(rank)),
        died.filter((rank) => isAbsent.has(rank) && !isAhead(rank)),
        // A rank that fails while it waits may only have heard that a peer is gone.
        absent.length === 0 ? died : died.filter((rank) => !hasFailed(rank)),
      ),
    ],
    ['away', away.filter((rank) => !isAhead(rank))],
    ['blocked', absent.filter(({ waits }) => waits.length === 0)],
    ['failed', died],
    ['away', away],
    ['held', ranks.some(({ runs }) => runs === 'nccl') ? held.filter((rank) => !isAhead(rank)) : []],
  ];
}

/** Goes outwards from the roots, through each holdup that needs a rank which is already accounted for. */
function chainFrom(roots: readonly Rank[], holdups: readonly Holdup[]): Hang['chain'] {
  const needing = new Map<Rank, Holdup[]>();
  for (const holdup of holdups) {
    for (const rank of holdup.ranks) needing.get(rank)?.push(holdup) ?? needing.set(rank, [holdup]);
  }
  const [reached, taken] = [new Set(roots), new Set<Holdup>()];
  const chain: [Wait, ...Wait[]][] = [];
  const take = (holdup: Holdup): void => {
    if (taken.has(holdup)) return;
    taken.add(holdup);
    const [first, ...rest] = holdup.waits.filter(({ rank }) => !reached.has(rank) && reached.add(rank));
    if (first) chain.push([first, ...rest]);
  };
  const oldestFirst = (some: readonly Holdup[]): Holdup[] =>
    some.toSorted((a, b) => (ages.get(b) ?? 0) - (ages.get(a) ?? 0));
  const ages = new Map(holdups.map((holdup) => [holdup, longest(holdup.waits)?.ageNs ?? 0]));
  for (const rank of reached) for (const holdup of oldestFirst(needing.get(rank) ?? [])) take(holdup);
  for (const holdup of oldestFirst(holdups)) take(holdup);
  return chain;
}

function hangOf(
  holdups: readonly Holdup[],
  failing: ReadonlySet<string>,
  isOutOfStep: (rank: Rank) => boolean,
): Hang | undefined {
  const ranks = distinct(holdups.flatMap((holdup) => holdup.ranks));
  const [trouble, roots = []] = rootsOf(holdups, ranks, failing).find(([, some]) => some.length > 0) ?? [];
  const chain = chainFrom(roots, holdups);
  // A healthy job that is stopped also has some ranks ahead of others, and some that end sooner.
  const hasBrokenDown = (rank: Rank): boolean => rank.hasFaulted || failing.has(rank.process.id) || !wasStopped(rank);
  const hasCause = (trouble === 'failed' && roots.some(hasBrokenDown)) || ranks.some(isOutOfStep);
  const isAmiss = (wait: Wait): boolean =>
    (wait.rank.blocked !== undefined || wait.rank.ending.kind !== 'exit' || hasFailed(wait.rank)) &&
    (hasCause || isOverdue(wait));
  return chain.some((waits) => waits.some(isAmiss)) ? { holdups, ranks, trouble, roots, chain } : undefined;
}

/** A launcher, or NCCL's word of a lost peer, can end all ranks before any has come to its next operation. */
function deathIn(ranks: readonly Rank[], failing: ReadonlySet<string>): Hang | undefined {
  const wasCutOff = ({ ending, summary }: Rank): boolean =>
    (ending.kind === 'abrupt' || (ending.kind === 'exit' && Boolean(ending.code))) &&
    summary?.communicators[0]?.left?.how !== 'closed';
  if (!ranks.every(wasCutOff)) return undefined;
  const firsts = groupBy(ranks, ({ bootId }) => bootId).flatMap((onHost) => {
    const [first, second] = onHost.toSorted((a, b) => leadOver(b, a));
    // Ranks that all exit with an error may have had the same one.
    return first && second && endedSooner(first, second) && !onHost.every(hasFailed) && !wasStopped(first) ? first : [];
  });
  const roots = firstOf(
    ranks.filter(({ hasFaulted, process }) => hasFaulted || failing.has(process.id)),
    firsts.filter((rank) => !hasFailed(rank)),
    firsts,
  );
  const isFew = roots.length > 0 && 2 * roots.length <= ranks.length;
  return isFew ? { holdups: [], ranks, trouble: 'failed', roots, chain: [] } : undefined;
}

/**
 * `failing` holds the processes that have an error which ends a program, such as running out of memory. A rank that
 * `isOutOfStep` with its peers accounts for any wait, however short.
 */
export function hangsIn(
  { ranks, groups }: WaitGraph,
  failing: ReadonlySet<string> = new Set(),
  isOutOfStep: (rank: Rank) => boolean = () => false,
): Hang[] {
  const hangs = groups.flatMap((holdups) => hangOf(holdups, failing, isOutOfStep) ?? []);
  if (hangs.length > 0) return hangs;
  const jobs = groupBy(
    ranks.filter(({ summary }) => summary),
    ({ summary }) => summary?.communicators[0]?.identity,
  );
  return jobs.flatMap((job) => deathIn(job, failing) ?? []);
}
