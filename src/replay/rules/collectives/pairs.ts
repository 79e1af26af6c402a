/** Puts each rank's sends beside its peer's receives. */
import type { Side } from './compare.js';
import type { Member } from './members.js';
import type { ChannelSummary } from './summary.js';

const UNUSED: ChannelSummary = { issued: 0, runs: [], tail: { from: 1, shapes: [], indexes: [], startsNs: [] } };

/** All that one rank sends to another in one communicator. */
export interface Pair {
  readonly members: readonly Member[];
  readonly sender: Side;
  readonly receiver: Side;
}

/** A pair of which one side has issued more than the other. */
export interface Surplus extends Pair {
  readonly ahead: Side;
  readonly behind: Side;
  /** The first that has no partner. */
  readonly sequence: number;
}

export function pairsOf(members: readonly Member[]): Pair[] {
  const placed = members.filter(({ communicator }) => communicator.size > 0 && !communicator.isForgotten);
  const byRank = new Map(placed.map((member) => [member.communicator.rank, member]));
  const pairs = new Map<string, Pair>();
  for (const member of placed) {
    const { rank, sends } = member.communicator;
    for (const channel of sends) {
      const peer = byRank.get(channel.peer);
      const sender = { ...member, channel };
      if (peer) pairs.set(`${rank} ${channel.peer}`, { members, sender, receiver: { ...peer, channel: UNUSED } });
    }
  }
  for (const member of placed) {
    const { rank, receives } = member.communicator;
    for (const channel of receives) {
      const [peer, key] = [byRank.get(channel.peer), `${channel.peer} ${rank}`];
      const sender = pairs.get(key)?.sender ?? (peer && { ...peer, channel: UNUSED });
      if (sender) pairs.set(key, { members, sender, receiver: { ...member, channel } });
    }
  }
  return [...pairs.values()];
}

export function surplusOf(pair: Pair): Surplus | undefined {
  const { sender, receiver } = pair;
  const [ahead, behind] = sender.channel.issued > receiver.channel.issued ? [sender, receiver] : [receiver, sender];
  const sequence = behind.channel.issued + 1;
  return ahead.channel.issued >= sequence ? { ...pair, ahead, behind, sequence } : undefined;
}
