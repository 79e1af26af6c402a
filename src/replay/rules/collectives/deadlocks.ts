/** Tells a send or a receive whose partner can never come from one whose partner is merely late. */
import { obtain } from '../../../base/collections.js';
import { componentsOf } from '../../../base/components.js';
import { memoize } from '../../../base/memoize.js';
import type { Side } from './compare.js';
import { entryAt, holdsSeveral, type Member } from './members.js';
import type { Surplus } from './pairs.js';
import type { ChannelSummary, CollectiveSummary } from './summary.js';

/** An operation that a rank's host waits for. */
export interface Wait {
  readonly side: Side;
  readonly sequence: number;
  /** The process that has yet to do its part, or a list of them. */
  readonly needs: Awaited;
}

/** Ranks that wait for one collective share a list, so that the graph of waits is linear in size. */
type Awaited = CollectiveSummary | readonly CollectiveSummary[];

export interface Deadlock {
  /** What keeps the partner's rank from getting there. */
  readonly instead: Wait;
  /** Equal for the transfers of one circle of waits. */
  readonly circle: number;
}

/** How many of a rank's earlier steps are asked what it usually does. */
const STEPS_ASKED = 3;

function collectiveWaits(members: readonly Member[], stuckSince: ReadonlyMap<CollectiveSummary, number>): Wait[] {
  const isWhole = members.length === members[0]?.communicator.size;
  const byAll = members.reduce((least, one) => Math.min(least, one.communicator.collectives.issued), Infinity);
  const holdersOf = memoize((sequence: number) =>
    members.flatMap(({ summary, communicator: { collectives } }) => {
      const { issued, pending } = collectives;
      const isQueuedBehindTransfer =
        pending && pending.sequence <= sequence && pending.startNs > (stuckSince.get(summary) ?? Infinity);
      return issued < sequence || (isWhole && byAll >= sequence && isQueuedBehindTransfer) ? summary : [];
    }),
  );
  return members.flatMap((member) => {
    const channel = member.communicator.collectives;
    const { awaited } = channel;
    if (awaited === undefined) return [];
    return { side: { ...member, channel }, sequence: Math.min(awaited, byAll + 1), needs: holdersOf(awaited) };
  });
}

/** The transfers that a rank waits for while their partner's rank waits for it, directly or through others. */
export function deadlocksOf(
  communicators: readonly (readonly Member[])[],
  surpluses: readonly Surplus[],
): Map<Surplus, Deadlock> {
  const stuck = surpluses.filter(({ ahead, sequence }) => (ahead.channel.awaited ?? 0) >= sequence);
  if (stuck.length === 0) return new Map();
  const stuckSince = new Map<CollectiveSummary, number>();
  for (const { ahead } of stuck) {
    const { summary, channel } = ahead;
    stuckSince.set(summary, Math.min(stuckSince.get(summary) ?? Infinity, channel.pending?.startNs ?? Infinity));
  }
  const waits = new Map<Awaited, Wait[]>();
  for (const wait of [
    ...communicators.flatMap((members) => collectiveWaits(members, stuckSince)),
    ...stuck.map(({ ahead, behind, sequence }) => ({ side: ahead, sequence, needs: behind.summary })),
  ]) {
    // While one rank of such a process waits, its others can go on.
    if (!holdsSeveral(wait.side)) obtain(waits, wait.side.summary, () => []).push(wait);
  }
  const circles = componentsOf(waits.keys(), (node): readonly Awaited[] =>
    'process' in node ? (waits.get(node) ?? []).map(({ needs }) => needs) : node,
  );
  const deadlocks = new Map<Surplus, Deadlock>();
  for (const surplus of stuck) {
    const { ahead, behind } = surplus;
    const circle = circles.get(ahead.summary);
    if (circle === undefined || ahead.summary === behind.summary) continue;
    const instead = waits.get(behind.summary)?.find(({ needs }) => circles.get(needs) === circle);
    if (instead && circles.get(behind.summary) === circle) deadlocks.set(surplus, { instead, circle });
  }
  return deadlocks;
}

/** Whether the rank came to this operation after fewer of the other channel's than it did in its earlier steps. */
export function hasGonePast({ summary, channel }: Side, sequence: number, { tail }: ChannelSummary): boolean {
  const stackAt = (at: number): number | undefined => summary.shapes[entryAt(channel, at)?.shape ?? -1]?.call;
  const times: number[] = [];
  for (let at = sequence; stackAt(at) !== undefined && times.length < STEPS_ASKED + 2; at--) {
    const time = entryAt(channel, at)?.startNs ?? 0;
    if (tail.from > 1 && time < (tail.startsNs[0] ?? Infinity)) break;
    if (stackAt(at) === stackAt(sequence)) times.push(time);
  }
  const [latest = 0, ...earlier] = times
    .slice(1)
    .map((from, at) => tail.startsNs.filter((time) => time >= from && time < (times[at] as number)).length);
  return earlier.length > 0 && earlier.every((count) => latest < count);
}
