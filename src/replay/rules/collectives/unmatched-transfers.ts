/** Sends and receives that differ from their partners, or have none. */
import { counted } from '../../../base/units.js';
import { lineKeyOf } from '../../describe.js';
import type { CallReport, Related } from '../../report-types.js';
import { firstDifference, originOf, type Side, shapeOf, steadiestSide } from './compare.js';
import { callOf, type Member } from './members.js';
import {
  callAt,
  creationOf,
  endingVerb,
  epochMsOf,
  hasFinished,
  type Mismatch,
  mismatchWithin,
  ownArguments,
  ranksName,
  severityOf,
  wasCutShort,
} from './mismatch.js';
import type { ChannelSummary, CollectiveSummary } from './summary.js';

const UNUSED: ChannelSummary = { issued: 0, runs: [], tail: { from: 1, shapes: [], indexes: [], startsNs: [] } };

/** All that one rank sends to another in one communicator. */
interface Pair {
  readonly members: readonly Member[];
  readonly sender: Side;
  readonly receiver: Side;
}

/** An operation that a rank's host waits for, and that cannot end without some other ranks. */
interface Wait {
  readonly side: Side;
  readonly sequence: number;
  readonly isFor: (other: CollectiveSummary, pair: Pair) => boolean;
}

function pairsOf(members: readonly Member[]): Pair[] {
  const placed = members.filter(({ communicator }) => communicator.size > 0 && !communicator.isForgotten);
  const byRank = new Map(placed.map((member) => [member.communicator.rank, member]));
  const pairs = new Map<string, Pair>();
  for (const member of placed) {
    const { rank, sends, receives } = member.communicator;
    for (const channel of sends) {
      const peer = byRank.get(channel.peer);
      if (peer)
        pairs.set(`${rank} ${channel.peer}`, {
          members,
          sender: { ...member, channel },
          receiver: pairs.get(`${rank} ${channel.peer}`)?.receiver ?? { ...peer, channel: UNUSED },
        });
    }
    for (const channel of receives) {
      const peer = byRank.get(channel.peer);
      if (peer)
        pairs.set(`${channel.peer} ${rank}`, {
          members,
          sender: pairs.get(`${channel.peer} ${rank}`)?.sender ?? { ...peer, channel: UNUSED },
          receiver: { ...member, channel },
        });
    }
  }
  return [...pairs.values()];
}

/** The side that has issued more, and the other. */
function byProgress({ sender, receiver }: Pair): [Side, Side] {
  return sender.channel.issued > receiver.channel.issued ? [sender, receiver] : [receiver, sender];
}

function isAwaited({ channel }: Side, sequence: number): boolean {
  return (channel.awaited ?? 0) >= sequence;
}

/** By process, what it waits for in vain. */
function waitsOf(
  communicators: readonly (readonly Member[])[],
  pairs: readonly Pair[],
): Map<CollectiveSummary, Wait[]> {
  const waits = new Map<CollectiveSummary, Wait[]>();
  const add = (wait: Wait) => waits.get(wait.side.summary)?.push(wait) ?? waits.set(wait.side.summary, [wait]);
  for (const members of communicators) {
    const issuedBy = new Map(members.map(({ summary, communicator }) => [summary, communicator.collectives]));
    const isWhole = members.length === members[0]?.communicator.size;
    const byAll = isWhole
      ? members.reduce((least, one) => Math.min(least, one.communicator.collectives.issued), Infinity)
      : 0;
    for (const member of members) {
      const channel = member.communicator.collectives;
      const sequence = channel.awaited;
      if (sequence === undefined) continue;
      const isFor: Wait['isFor'] = (other, pair) => {
        const theirs = issuedBy.get(other);
        if (!theirs || theirs.issued < sequence) return theirs !== undefined;
        // All ranks have issued it, but the other one has it queued behind its transfer.
        const transfer = byProgress(pair)[0].channel.pending;
        return (
          byAll >= sequence &&
          !!theirs.pending &&
          !!transfer &&
          theirs.pending.sequence <= sequence &&
          theirs.pending.startNs > transfer.startNs
        );
      };
      add({ side: { ...member, channel }, sequence: Math.min(sequence, byAll + 1), isFor });
    }
  }
  for (const pair of pairs) {
    const [ahead, behind] = byProgress(pair);
    const sequence = behind.channel.issued + 1;
    if (isAwaited(ahead, sequence)) add({ side: ahead, sequence, isFor: (other) => other === behind.summary });
  }
  return waits;
}

function unequalTransfer({ members, sender, receiver }: Pair, shown: number): Mismatch | undefined {
  const sequence = originOf(sender, receiver, shown);
  const steady = steadiestSide([sender, receiver], sequence);
  const [odd, other] = steady === sender ? [receiver, sender] : [sender, receiver];
  const [call, otherCall] = [callAt(odd, sequence), callAt(other, sequence)];
  const [sent, expected] = [shapeOf(sender, shown), shapeOf(receiver, shown)];
  if (!call || !otherCall || !sent || !expected) return undefined;
  const since = sequence < shown ? ` They have been out of step since number ${sequence}, which is shown.` : '';
  return {
    members,
    culprits: steady ? [odd] : [],
    severity: severityOf(sent, expected),
    message: `Send ${shown} from ${ranksName([sender])} to ${ranksName([receiver])} has ${ownArguments(sent, expected)}, but its receive has ${ownArguments(expected, sent)}.${since}`,
    hint: 'Sends and receives between two ranks are matched by their order alone. Give both the same count and type, and check that neither side left one out.',
    call,
    related: [
      {
        role: 'conflicts-with',
        label: `${ranksName([other])} ${other === sender ? 'sends' : 'receives'} it here`,
        call: otherCall,
      },
      ...creationOf(odd),
    ],
    epochMs: epochMsOf(odd, call),
  };
}

/** Where the rank that lacks the operation has gone instead, as a phrase and a call. */
function wayPast(pair: Pair, waits: readonly Wait[] = []): [string, CallReport | undefined] | undefined {
  const [ahead, behind] = byProgress(pair);
  const sequence = behind.channel.issued + 1;
  if (behind.communicator.brokenBy !== undefined) return undefined;
  if (hasFinished(behind))
    return wasCutShort(ahead, sequence)
      ? undefined
      : [endingVerb(behind), behind.summary.calls[behind.communicator.left?.call ?? -1]];
  const wait = isAwaited(ahead, sequence)
    ? waits.find(({ isFor, side }) => side.channel !== ahead.channel && isFor(ahead.summary, pair))
    : undefined;
  const call = wait && callOf(wait.side.summary, wait.side.channel, wait.sequence);
  return call && [`waits for ${ranksName([ahead])} in ${call.function}`, call];
}

function loneTransfer(
  pair: Pair,
  waits: readonly Wait[] | undefined,
  matchedLines: ReadonlySet<string>,
): Mismatch | undefined {
  const [ahead, behind] = byProgress(pair);
  const { issued } = behind.channel;
  const [instead, insteadCall] = (ahead.channel.issued > issued && wayPast(pair, waits)) || [];
  const call = instead && (callOf(ahead.summary, ahead.channel, issued + 1) ?? callAt(ahead, ahead.channel.issued));
  if (!call) return undefined;
  const [own, missing, direction] = ahead === pair.sender ? ['send', 'receive', 'to'] : ['receive', 'send', 'from'];
  const earlier = callOf(behind.summary, behind.channel, issued);
  const other = ranksName([behind]);
  const related: (Related | undefined)[] = [
    earlier && { role: 'earlier', label: `${other} makes its last ${missing} here`, call: earlier },
    insteadCall && { role: 'conflicts-with', label: `${other} ${instead} here`, call: insteadCall },
  ];
  return {
    members: pair.members,
    culprits: matchedLines.has(lineKeyOf(call.location)) ? [behind] : [],
    severity: 'error',
    message: `${ranksName([ahead])}'s ${own} ${issued + 1} ${direction} ${other} has no ${missing}: ${other} ${instead} after ${counted(issued, missing)}.`,
    hint: `Every ${own} needs a ${missing} on its peer, in the same order. If one was left out earlier, each since then has got the wrong data. Put those that must progress together between ncclGroupStart and ncclGroupEnd.`,
    call,
    related: related.flatMap((each) => each ?? []),
    epochMs: epochMsOf(ahead, call),
  };
}

/** The lines from which a send or a receive last found its partner, on any rank. */
function matchedLinesOf(pairs: readonly Pair[]): Set<string> {
  const lines = new Set<string>();
  for (const { sender, receiver } of pairs) {
    const matched = Math.min(sender.channel.issued, receiver.channel.issued);
    for (const { summary, channel } of [sender, receiver]) {
      for (const shape of new Set(channel.tail.shapes.slice(0, Math.max(0, matched + 1 - channel.tail.from))))
        lines.add(lineKeyOf(summary.calls[summary.shapes[shape]?.call ?? -1]?.location ?? null));
    }
  }
  return lines;
}

export function unmatchedTransfers(communicators: readonly (readonly Member[])[]): Mismatch[] {
  const pairs = communicators.flatMap(pairsOf);
  if (pairs.length === 0) return [];
  const [waits, matchedLines] = [waitsOf(communicators, pairs), matchedLinesOf(pairs)];
  return pairs.flatMap((pair) => {
    const { members, sender, receiver } = pair;
    const at = firstDifference(sender, receiver);
    if (at === undefined) return loneTransfer(pair, waits.get(byProgress(pair)[1].summary), matchedLines) ?? [];
    return (
      (typeof at === 'number'
        ? unequalTransfer(pair, at)
        : mismatchWithin(at, 'sends and receives', [sender], receiver, members, [])) ?? []
    );
  });
}
