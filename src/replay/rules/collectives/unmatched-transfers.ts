/** Sends and receives that differ from their partners, or have none. */
import { distinct, groupBy } from '../../../base/collections.js';
import { counted } from '../../../base/units.js';
import { lineKeyOf } from '../../describe.js';
import type { CallReport, Related } from '../../report-types.js';
import { firstDifference, firstExtra, originOf, type Side, shapeOf, steadiestSide } from './compare.js';
import { deadlocksOf, hasGonePast, isRoutine, type Wait } from './deadlocks.js';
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
  relation,
  severityOf,
  wasCutShort,
} from './mismatch.js';
import { type Pair, pairsOf, type Surplus, surplusOf } from './pairs.js';

/** A surplus that will never be made up. */
interface Lone extends Surplus {
  /** What the rank that is behind waits for, if it has not finished. */
  readonly instead: Wait | undefined;
  /** The side that its own earlier steps show to have gone wrong. */
  readonly odd: Side | undefined;
  /** Where it went wrong. */
  readonly origin: number;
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

/** Those of one rank that it has too many of for one peer and too few of for another: it took the wrong peer. */
function misdirected(surpluses: readonly Surplus[]): Set<Surplus> {
  const lacking = (role: 'sender' | 'receiver') =>
    new Set(surpluses.flatMap((each) => (each.behind === each[role] ? each.behind.communicator : [])));
  const [senders, receivers] = [lacking('sender'), lacking('receiver')];
  return new Set(
    surpluses.filter(
      ({ ahead, sender, sequence }) =>
        sequence === 1 && (ahead === sender ? senders : receivers).has(ahead.communicator),
    ),
  );
}

function judge(surplus: Surplus, instead: Wait | undefined, isMisdirected: boolean): Lone {
  const { ahead, behind, sequence } = surplus;
  const extra = firstExtra(ahead, behind);
  const origin = extra ?? (sequence > 1 ? originOf(behind, ahead, sequence) : sequence);
  const oddOne = (): Side | undefined => {
    if (isMisdirected) return ahead;
    if (extra !== undefined && extra <= behind.channel.issued) return ahead;
    if (origin < sequence) return behind;
    if (instead && hasGonePast(instead.side, instead.sequence, behind.channel)) return behind;
    const own =
      instead && ahead.summary.communicators.find((one) => one.identity === instead.side.communicator.identity);
    const isCollective = instead?.side.channel === instead?.side.communicator.collectives;
    return own && isCollective && hasGonePast(ahead, sequence, own.collectives) ? ahead : undefined;
  };
  return { ...surplus, instead, origin, odd: oddOne() };
}

function loneTransfer(lone: Lone, matchedLines: ReadonlySet<string>): Mismatch | undefined {
  const { members, sender, ahead, behind, sequence, instead, origin } = lone;
  const call = callOf(ahead.summary, ahead.channel, origin) ?? callAt(ahead, ahead.channel.issued);
  if (!call) return undefined;
  const [own, missing, direction] = ahead === sender ? ['send', 'receive', 'to'] : ['receive', 'send', 'from'];
  const other = ranksName([behind]);
  const insteadCall: CallReport | undefined = instead
    ? callOf(instead.side.summary, instead.side.channel, instead.sequence)
    : behind.summary.calls[behind.communicator.left?.call ?? -1];
  const does = instead ? `waits in ${insteadCall?.function ?? 'NCCL'}` : endingVerb(behind);
  const since = origin < sequence ? ` They have been out of step since number ${origin}, which is shown.` : '';
  const isNewLine = !matchedLines.has(lineKeyOf(call.location));
  const odd = lone.odd ?? (isNewLine ? instead && isRoutine(instead) && ahead : behind);
  const related: Related[] = [
    ...relation(
      'earlier',
      origin < sequence ? `it meets this ${missing} of ${other}` : `${other} makes its last ${missing} here`,
      callOf(behind.summary, behind.channel, Math.min(origin, sequence - 1)),
    ),
    ...relation('conflicts-with', `${other} ${does} here`, insteadCall),
  ];
  return {
    members,
    culprits: odd ? [odd] : [],
    severity: 'error',
    message: `${ranksName([ahead])}'s ${own} ${sequence} ${direction} ${other} has no ${missing}: after ${counted(sequence - 1, missing)}, ${other} ${does}${instead ? `, which cannot end before ${ranksName([ahead])} goes on` : ''}.${since}`,
    hint: `Every ${own} needs a ${missing} on its peer, in the same order. If one was left out earlier, each since then has got the wrong data. Put those that must progress together in one group: ${call.location?.file?.endsWith('.py') ? 'in PyTorch, batch_isend_irecv' : 'between ncclGroupStart and ncclGroupEnd'}.`,
    call,
    related,
    epochMs: epochMsOf(ahead, call),
  };
}

/** One mistake leaves many transfers without a partner. Those that are known to be at fault speak for the rest. */
function lonesOf(communicators: readonly (readonly Member[])[], surpluses: readonly Surplus[]): Lone[] {
  const deadlocks = deadlocksOf(communicators, surpluses);
  const lost = surpluses.filter((surplus) => {
    const { ahead, behind, sequence } = surplus;
    if (behind.communicator.brokenBy !== undefined) return false;
    return hasFinished(behind) ? !wasCutShort(ahead, sequence) : deadlocks.has(surplus);
  });
  const wrongPeers = misdirected(surpluses);
  return groupBy(lost, (surplus) => deadlocks.get(surplus)?.circle ?? surplus.members).flatMap((group) => {
    const lones = group.map((one) =>
      judge(one, hasFinished(one.behind) ? undefined : deadlocks.get(one)?.instead, wrongPeers.has(one)),
    );
    const members = distinct(lones.flatMap((one) => [one.members, one.instead?.members ?? one.members])).flat();
    const known = lones.filter(({ odd }) => odd);
    return (known.length > 0 ? known : lones).map((one) => ({ ...one, members }));
  });
}

export function unmatchedTransfers(communicators: readonly (readonly Member[])[]): Mismatch[] {
  const pairs = communicators.flatMap(pairsOf);
  const unequal: (Mismatch | undefined)[] = [];
  const surpluses: Surplus[] = [];
  for (const pair of pairs) {
    const { members, sender, receiver } = pair;
    const [at, surplus] = [firstDifference(sender, receiver), surplusOf(pair)];
    if (typeof at === 'number') unequal.push(unequalTransfer(pair, at));
    else if (at) unequal.push(mismatchWithin(at, 'sends and receives', [sender], receiver, members, []));
    else if (surplus) surpluses.push(surplus);
  }
  const lones = lonesOf(communicators, surpluses);
  const matchedLines = matchedLinesOf(lones.length > 0 ? pairs : []);
  return [...unequal, ...lones.map((lone) => loneTransfer(lone, matchedLines))].flatMap((each) => each ?? []);
}
