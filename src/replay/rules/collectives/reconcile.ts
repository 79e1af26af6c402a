/** Puts right what a process cannot know alone: which start of the job it belongs to, and whether its rank is its own. */
import { groupBy } from '../../../base/collections.js';
import { type Member, membersByCommunicator } from './members.js';
import type { CollectiveSummary, CommunicatorSummary } from './summary.js';

/**
 * Under NCCL_COMM_ID every start of a job has the same identities. Where a rank recurs, the members are parted at the
 * longest pause between the two processes' starts.
 */
function startsOf(members: readonly Member[]): Member[][] {
  const sorted = members.toSorted((a, b) => a.summary.originEpochMs - b.summary.originEpochMs);
  const timeAt = (at: number): number => (sorted[at] as Member).summary.originEpochMs;
  const places = new Map<number, number>();
  const cuts = [0];
  for (const [at, { communicator }] of sorted.entries()) {
    if (communicator.size === 0) continue;
    const earlier = places.get(communicator.rank) ?? -1;
    places.set(communicator.rank, at);
    if (earlier < (cuts.at(-1) as number)) continue;
    let cut = at;
    for (let other = at - 1; other > earlier; other--)
      if (timeAt(other) - timeAt(other - 1) > timeAt(cut) - timeAt(cut - 1)) cut = other;
    cuts.push(cut);
  }
  return cuts.map((from, at) => sorted.slice(from, cuts[at + 1]));
}

function withOwnIdentities(summaries: readonly CollectiveSummary[]): readonly CollectiveSummary[] {
  const later = membersByCommunicator(summaries).flatMap((members) => startsOf(members).slice(1));
  if (later.length === 0) return summaries;
  // The recorder's are positive.
  const identities = new Map<CommunicatorSummary, number>(
    later.flatMap((members, at) => members.map(({ communicator }) => [communicator, -1 - at] as const)),
  );
  return summaries.map((summary) => {
    const own = new Map(summary.communicators.map((one) => [one.identity, identities.get(one) ?? one.identity]));
    const communicators = summary.communicators.map((one) => ({
      ...one,
      identity: own.get(one.identity) as number,
      ...(one.parent !== undefined && { parent: own.get(one.parent) ?? one.parent }),
    }));
    return { ...summary, communicators };
  });
}

/** Workers that one task of a launcher spawns all inherit its rank. They are then numbered as NCCL numbers them. */
function withOwnRanks(summaries: readonly CollectiveSummary[]): readonly CollectiveSummary[] {
  const heirs = new Set(
    groupBy(summaries, ({ communicators }) => communicators[0]?.identity)
      .filter((peers) => peers[0].process.rank !== null)
      .filter((peers) => new Set(peers.map(({ process }) => process.rank)).size < peers.length)
      .flat(),
  );
  return summaries.map((summary) => {
    const [first] = summary.communicators;
    if (!first || !heirs.has(summary)) return summary;
    const process = { ...summary.process, rank: first.rank };
    return { ...summary, process, calls: summary.calls.map((call) => ({ ...call, process })) };
  });
}

export function reconciled(summaries: readonly CollectiveSummary[]): readonly CollectiveSummary[] {
  return withOwnRanks(withOwnIdentities(summaries));
}
