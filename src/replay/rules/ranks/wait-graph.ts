/**
 * Who waits for whom when a job's traces end. Ranks are compared by how many operations they have issued, so no clock
 * matters. All ranks of a communicator share one `Holdup`, which keeps the graph linear in the number of ranks.
 */
import { allEqual, groupBy, least, obtain } from '../../../base/collections.js';
import type { CallReport } from '../../report-types.js';
import { callOf, entryAt, jobRankOf, type Member, membersByCommunicator } from '../collectives/members.js';
import type { ChannelSummary, CollectiveSummary } from '../collectives/summary.js';
import type { Standing } from './standing.js';

export interface Rank extends Standing {
  readonly number: number | undefined;
  readonly summary: CollectiveSummary | undefined;
  readonly waits: Wait[];
}

/** An operation of one rank that has not ended. */
export interface Wait {
  readonly rank: Rank;
  readonly holdup: Holdup;
  readonly call: CallReport;
  /** From when it was issued to the rank's end. */
  readonly ageNs: number;
}

/** A collective, a transfer or the making of a communicator, which some ranks are in. */
export interface Holdup {
  /** Follows the function's name, as in ", collective 12 of a communicator of 3 ranks". */
  readonly place: string;
  readonly waits: Wait[];
  /** The ranks that have not come to it. */
  readonly absent: readonly Rank[];
  /** All that must take part. */
  readonly ranks: readonly Rank[];
  /** How many more must, whose traces are not there. */
  readonly unseen: number;
}

export interface WaitGraph {
  readonly ranks: readonly Rank[];
  /** No rank is in two. */
  readonly groups: readonly (readonly Holdup[])[];
}

interface Seat extends Member {
  readonly rank: Rank;
}

type Entered = readonly [rank: Rank, call: CallReport | undefined, since?: number | undefined];

function ranksOf(standings: readonly Standing[], summaries: readonly CollectiveSummary[]): Rank[] {
  const byProcess = new Map(summaries.map((summary) => [summary.process.id, summary]));
  return standings.map((standing) => {
    const summary = byProcess.get(standing.process.id);
    const communicator = summary?.communicators[0];
    const number = summary && communicator ? jobRankOf({ summary, communicator }) : standing.process.rank;
    return { ...standing, number: number ?? undefined, summary, waits: [] };
  });
}

function holdupOf(about: Omit<Holdup, 'waits'>, entered: readonly Entered[]): Holdup[] {
  const holdup: Holdup = { ...about, waits: [] };
  for (const [rank, call, since] of entered) {
    if (!call) continue;
    const wait = { rank, holdup, call, ageNs: Math.max(0, rank.ending.time - (since ?? call.startNs)) };
    holdup.waits.push(wait);
    rank.waits.push(wait);
  }
  return holdup.waits.length > 0 ? [holdup] : [];
}

/** A timeout aborts the communicator, which lets its operations seem to end. A rank that then went on has got over it. */
function gaveUp({ summary, communicator: { left } }: Seat): boolean {
  const aborted = left?.how === 'aborted' ? summary.calls[left.call] : undefined;
  const isLater = (call: number | undefined): boolean =>
    (summary.calls[call ?? -1]?.index ?? 0) > (aborted?.index ?? 0);
  return aborted !== undefined && !summary.communicators.some(({ created }) => isLater(created));
}

/** The rank's first operation from `sequence` on that is not known to have ended. */
function enteredAt(seat: Seat, channel: ChannelSummary, sequence: number): Entered {
  const { rank, summary, communicator } = seat;
  const hasClosed = communicator.left && summary.calls[communicator.left.call]?.result !== null;
  const first = gaveUp(seat) ? sequence : hasClosed ? undefined : channel.pending?.sequence;
  const open = Math.max(sequence, first ?? Number.POSITIVE_INFINITY);
  if (open > channel.issued) return [rank, undefined];
  const since = (entryAt(channel, open) ?? channel.pending)?.startNs;
  return [rank, callOf(summary, channel, open) ?? callOf(summary, channel, channel.issued), since];
}

function collectiveHoldups(seats: readonly Seat[]): Holdup[] {
  const size = seats.reduce((most, { communicator }) => Math.max(most, communicator.size), seats.length);
  const issuedBy = ({ communicator }: Seat): number => communicator.collectives.issued;
  const byAll = seats.reduce((fewest, seat) => Math.min(fewest, issuedBy(seat)), Number.POSITIVE_INFINITY);
  const ranks = seats.map(({ rank }) => rank);
  const at = (sequence: number, absent: readonly Rank[], entered: readonly Seat[]): Holdup[] =>
    holdupOf(
      {
        place: `, collective ${sequence} of a communicator of ${size} ranks`,
        absent,
        ranks,
        unseen: size - seats.length,
      },
      entered.map((seat) => enteredAt(seat, seat.communicator.collectives, sequence)),
    );
  const behind = seats.filter((seat) => issuedBy(seat) === byAll);
  // What one rank has seen end has ended for all. A dead context or an abort makes everything seem to.
  const ended = seats
    .filter((seat) => !seat.rank.hasFaulted && !gaveUp(seat))
    .reduce((most, seat) => Math.max(most, (seat.communicator.collectives.pending?.sequence ?? Infinity) - 1), 0);
  const isInIt = (seat: Seat): boolean => seat.rank.blocked !== undefined || gaveUp(seat);
  return [
    ...at(
      byAll + 1,
      behind.map(({ rank }) => rank),
      seats.filter((seat) => issuedBy(seat) > byAll),
    ),
    ...(ended < byAll && size > 1 ? at(ended > 0 ? ended + 1 : byAll, [], behind.filter(isInIt)) : []),
  ];
}

function transferHoldups(seats: readonly Seat[]): Holdup[] {
  const byRank = new Map(seats.map((seat) => [seat.communicator.rank, seat]));
  const channels = new Map<string, ChannelSummary>();
  for (const { rank, sends, receives } of seats.map(({ communicator }) => communicator)) {
    for (const channel of sends) channels.set(`sends ${rank} ${channel.peer}`, channel);
    for (const channel of receives) channels.set(`receives ${rank} ${channel.peer}`, channel);
  }
  const sides = [
    ['sends', 'receives'],
    ['receives', 'sends'],
  ] as const;
  return seats.flatMap((seat) =>
    sides.flatMap(([own, other]) =>
      seat.communicator[own].flatMap((channel) => {
        const peer = byRank.get(channel.peer);
        const theirs = channels.get(`${other} ${channel.peer} ${seat.communicator.rank}`);
        const isAhead = peer !== undefined && (theirs?.issued ?? 0) < channel.issued;
        // A transfer that both have issued may be held up on the peer's GPU, unless the peer has seen it end.
        if (!isAhead && !(seat.rank.blocked && (!peer || theirs?.pending || peer.rank.hasFaulted))) return [];
        const ranks = peer ? [seat.rank, peer.rank] : [seat.rank];
        return holdupOf({ place: '', absent: isAhead ? [peer.rank] : [], ranks, unseen: peer ? 0 : 1 }, [
          enteredAt(seat, channel, isAhead ? (theirs?.issued ?? 0) + 1 : 1),
        ]);
      }),
    ),
  );
}

function joiningCall({ summary, communicator }: Seat): CallReport | undefined {
  const call = summary.calls[communicator.created ?? -1];
  return call?.result === null ? call : undefined;
}

function isIdle(rank: Rank): boolean {
  return rank.number !== undefined && rank.last !== undefined && rank.blocked === undefined;
}

/** A split needs all ranks of its parent, whichever part they go to. */
function splitHoldups(seats: readonly Seat[]): Holdup[] {
  const splits = ({ summary, communicator }: Seat) =>
    summary.communicators.filter(({ parent }) => parent === communicator.identity);
  const entered = seats.map((seat): Entered => {
    const latest = splits(seat).at(-1);
    return [seat.rank, latest && joiningCall({ ...seat, communicator: latest })];
  });
  const absent = entered.flatMap(([rank, call]) => (call ? [] : rank));
  return holdupOf({ place: '', absent, ranks: seats.map(({ rank }) => rank), unseen: 0 }, entered);
}

/** Nothing says who the rest of a new communicator are, unless it has room for all of the job. */
function joiningHoldups(seats: readonly Seat[], job: readonly Rank[], idle: readonly Rank[]): Holdup[] {
  const size = seats[0]?.communicator.size ?? 0;
  const room = size - seats.length;
  const entered = seats.map((seat): Entered => [seat.rank, seat.communicator.parent ? undefined : joiningCall(seat)]);
  if (!entered.some(([, call]) => call)) return [];
  const present = new Set(seats.map(({ rank }) => rank));
  const suspects = size >= job.length ? job : idle.length <= size ? idle : [];
  const others = suspects.filter((rank) => !present.has(rank));
  const absent = others.length <= room ? others : [];
  const place = `, which makes a communicator of ${size} ranks`;
  return holdupOf(
    { place, absent, ranks: [...present, ...absent], unseen: Math.max(0, room - absent.length) },
    entered,
  );
}

/** Where NCCL's calls are not seen, its kernels still are. */
function kernelHoldups(job: readonly Rank[], idle: readonly Rank[]): Holdup[] {
  const entered = job.map((rank): Entered => [rank, rank.runs === 'nccl' ? rank.blocked : undefined]);
  return idle.length > 0 ? holdupOf({ place: '', absent: idle, ranks: job, unseen: 0 }, entered) : [];
}

/** The holdups, in groups that share no rank. */
function connected(holdups: readonly Holdup[]): Holdup[][] {
  const byRank = new Map<Rank, Holdup[]>();
  for (const holdup of holdups) for (const rank of holdup.ranks) obtain(byRank, rank, () => []).push(holdup);
  const seen = new Set<Holdup>();
  return holdups.flatMap((first) => {
    if (seen.has(first)) return [];
    const group = new Set([first]);
    for (const holdup of group) {
      seen.add(holdup);
      for (const rank of holdup.ranks) {
        for (const other of byRank.get(rank) ?? []) group.add(other);
        byRank.delete(rank);
      }
    }
    return [[...group]];
  });
}

/** Fills in the ranks' `waits`. */
function holdupsAmong(ranks: readonly Rank[]): Holdup[][] {
  const bySummary = new Map(ranks.map((rank) => [rank.summary, rank]));
  const summaries = ranks.flatMap(({ summary }) => summary ?? []);
  // A rank's helpers have its number too.
  const job = groupBy(
    ranks.filter(({ number }) => number !== undefined),
    ({ number }) => number,
  ).flatMap((same) => least(same, ({ summary, last }) => (summary ? -Infinity : -(last?.index ?? 0))) ?? []);
  const idle = job.filter(isIdle);
  if (summaries.length === 0) return connected(kernelHoldups(job, idle));
  const holdups = membersByCommunicator(summaries).flatMap((members) => {
    const seats = members.map((member) => ({ ...member, rank: bySummary.get(member.summary) as Rank }));
    // One process that drives all the GPUs has no other to wait for.
    if (seats.length === members[0].communicator.size && allEqual(seats.map(({ rank }) => rank))) return [];
    return [
      joiningHoldups(seats, job, idle),
      splitHoldups(seats),
      collectiveHoldups(seats),
      transferHoldups(seats),
    ].flat();
  });
  return connected(holdups);
}

export function waitGraphOf(standings: readonly Standing[], summaries: readonly CollectiveSummary[]): WaitGraph {
  const ranks = ranksOf(standings, summaries);
  return { ranks, groups: holdupsAmong(ranks) };
}
