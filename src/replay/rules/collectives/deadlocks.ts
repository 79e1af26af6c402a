/** Tells a send or a receive whose partner can never come from one whose partner is merely late. */
import { groupBy, obtain } from '../../../base/collections.js';
import { componentsOf } from '../../../base/components.js';
import { memoize } from '../../../base/memoize.js';
import type { Side } from './compare.js';
import { entryAt, holdsSeveral, type Member, shapeAt } from './members.js';
import type { Surplus } from './pairs.js';
import type { ChannelSummary, CollectiveSummary } from './summary.js';

/** An operation that a rank's host waits for. */
export interface Wait {
  readonly side: Side;
  readonly sequence: number;
  readonly needs: Awaited;
  /** All ranks of its communicator. */
  readonly members: readonly Member[];
}

/**
 * A process that has yet to do its part, a transfer without a partner, or a list of these. Ranks that wait for one
 * collective share its list, so that the graph of waits is linear in size.
 */
type Awaited = CollectiveSummary | Surplus | readonly Awaited[];

export interface Deadlock {
  /** What keeps the partner's rank from getting there. */
  readonly instead: Wait;
  /** Equal for the transfers of one circle of waits. */
  readonly circle: number;
}

/** How many of a rank's earlier steps are asked what it usually does. */
const STEPS_ASKED = 3;

function collectiveWaits(members: readonly Member[], stuck: ReadonlyMap<CollectiveSummary, Surplus[]>): Wait[] {
  const isWhole = members.length === members[0]?.communicator.size;
  const byAll = members.reduce((least, one) => Math.min(least, one.communicator.collectives.issued), Infinity);
  const holdersOf = memoize((sequence: number) =>
    members.flatMap(({ summary, communicator: { collectives } }): Awaited[] => {
      if (collectives.issued < sequence) return [summary];
      // All ranks have issued it, but one may have it queued behind a transfer.
      const startNs = isWhole && byAll >= sequence ? (entryAt(collectives, sequence)?.startNs ?? 0) : 0;
      return (stuck.get(summary) ?? []).filter(
        (one) => (entryAt(one.ahead.channel, one.sequence)?.startNs ?? Infinity) < startNs,
      );
    }),
  );
  return members.flatMap((member) => {
    const channel = member.communicator.collectives;
    const { awaited } = channel;
    if (awaited === undefined) return [];
    return { side: { ...member, channel }, sequence: Math.min(awaited, byAll + 1), needs: holdersOf(awaited), members };
  });
}

/** The transfers that a rank waits for while their partner's rank waits for it, directly or through others. */
export function deadlocksOf(
  communicators: readonly (readonly Member[])[],
  surpluses: readonly Surplus[],
): Map<Surplus, Deadlock> {
  const stuck = surpluses.filter(
    ({ ahead, sequence }) => (ahead.channel.awaited ?? 0) >= sequence && !holdsSeveral(ahead),
  );
  if (stuck.length === 0) return new Map();
  const byProcess = new Map(groupBy(stuck, ({ ahead }) => ahead.summary).map((own) => [own[0].ahead.summary, own]));
  const waits = new Map<Awaited, Wait[]>();
  for (const wait of [
    ...communicators.flatMap((members) => collectiveWaits(members, byProcess)),
    ...stuck.map((surplus) => ({
      side: surplus.ahead,
      sequence: surplus.sequence,
      needs: surplus,
      members: surplus.members,
    })),
  ]) {
    // While one rank of such a process waits, its others can go on.
    if (!holdsSeveral(wait.side)) obtain(waits, wait.side.summary, () => []).push(wait);
  }
  const circles = componentsOf<Awaited>(stuck, (node) => {
    if ('behind' in node) return [node.behind.summary];
    return 'process' in node ? (waits.get(node) ?? []).map(({ needs }) => needs) : node;
  });
  const deadlocks = new Map<Surplus, Deadlock>();
  for (const surplus of stuck) {
    const circle = circles.get(surplus) as number;
    const instead = waits.get(surplus.behind.summary)?.find(({ needs }) => circles.get(needs) === circle);
    if (instead) deadlocks.set(surplus, { instead, circle });
  }
  return deadlocks;
}

/** Whether the rank has made the operation that it waits for before. */
export function isRoutine({ side: { summary, channel }, sequence }: Wait): boolean {
  const stack = shapeAt(summary, channel, sequence)?.call;
  return channel.tail.shapes.filter((shape) => summary.shapes[shape]?.call === stack).length > 1;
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
