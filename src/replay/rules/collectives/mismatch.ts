/** A disagreement between ranks, and the words that all its kinds share. */
import { enumName } from '../../../api/enums.js';
import { elementBytes, FIRST_CUSTOM_OPERATOR } from '../../../api/nccl.js';
import { distinct } from '../../../base/collections.js';
import { counted, formatRanks } from '../../../base/units.js';
import type { CallReport, Related, Severity } from '../../report-types.js';
import type { Interval } from './checkpoints.js';
import type { Side } from './compare.js';
import { callOf, jobRankOf, type Member } from './members.js';
import type { ChannelSummary, Signature } from './summary.js';

export interface Mismatch {
  /** All ranks of the communicators concerned. */
  readonly members: readonly Member[];
  readonly culprits: readonly Member[];
  readonly severity: Severity;
  readonly message: string;
  readonly hint: string;
  /** The odd rank's, where there is one. */
  readonly call: CallReport;
  readonly related: readonly Related[];
  /** When that call was made, in milliseconds since 1970. */
  readonly epochMs: number;
}

export function ranksName(members: readonly Member[]): string {
  return formatRanks(distinct(members.map(jobRankOf)).sort((a, b) => a - b));
}

/** As in "rank 1 calls" or "ranks 0, 2 call". */
export function ranksThat(members: readonly Member[], singular: string, plural: string): string {
  return `${ranksName(members)} ${members.length === 1 ? singular : plural}`;
}

export function communicatorName(members: readonly Member[]): string {
  const size = members.reduce((most, { communicator }) => Math.max(most, communicator.size), members.length);
  return `a communicator of ${counted(size, 'rank')}`;
}

const fields: Readonly<Record<string, (signature: Signature) => string | undefined>> = {
  count: ({ count }) => `count ${count}`,
  datatype: ({ datatype }) => enumName('ncclDataType_t', datatype) ?? `type ${datatype}`,
  op: ({ op }) => (op === FIRST_CUSTOM_OPERATOR ? 'an operator of its own' : enumName('ncclRedOp_t', op ?? -1)),
  root: ({ root }) => (root === undefined ? undefined : `root ${root}`),
};

/** The arguments of the one that the other lacks. */
export function ownArguments(one: Signature, other: Signature): string {
  return Object.values(fields)
    .flatMap((word) => (word(one) === word(other) ? [] : (word(one) ?? [])))
    .join(' and ');
}

/** What only moves bytes works if their number is the same. */
export function severityOf(a: Signature, b: Signature): Severity {
  const bytes = ({ count, datatype }: Signature): number => count * (elementBytes[datatype] ?? Number.NaN);
  const isCopy = a.op === undefined && a.root === b.root && (a.kind === b.kind || [a.kind, b.kind].includes('send'));
  return isCopy && a.count !== b.count && bytes(a) === bytes(b) ? 'warning' : 'error';
}

export function hasSucceeded({ summary: { ending } }: Member): boolean {
  return ending.kind === 'exit' && ending.code === 0;
}

/** Older releases of PyTorch abort their communicators at a normal end. One that outlives a failure makes new ones. */
function hasGivenUp(member: Member): boolean {
  const { calls, communicators } = member.summary;
  const { left, collectives } = member.communicator;
  if (left?.how !== 'aborted') return false;
  const abortedNs = calls[left.call]?.startNs ?? 0;
  const wentOn = communicators.some(({ created }) => (calls[created ?? -1]?.startNs ?? 0) > abortedNs);
  return wentOn || collectives.pending !== undefined || !hasSucceeded(member);
}

/** The rank will add nothing to the communicator, and not because it died or gave up. */
export function hasFinished(member: Member): boolean {
  const { left, brokenBy } = member.communicator;
  if (brokenBy !== undefined || hasGivenUp(member)) return false;
  return member.summary.ending.kind === 'exit' ? hasSucceeded(member) : left !== undefined;
}

/** A job that is told to stop exits wherever each rank happens to be, and leaves its last operations open. */
export function wasCutShort(side: Side, sequence: number): boolean {
  return hasSucceeded(side) && side.communicator.left?.how !== 'closed' && isPending(side.channel, sequence);
}

export function isPending({ pending }: ChannelSummary, sequence: number): boolean {
  return pending !== undefined && pending.sequence <= sequence;
}

/** Its operation, or where it has none: the call that closed the communicator, or else its last one. */
export function callAt(
  { summary, communicator: { left, created }, channel }: Side,
  sequence: number,
): CallReport | undefined {
  const closing = left && summary.calls[left.call];
  return (
    callOf(summary, channel, sequence) ??
    closing ??
    callOf(summary, channel, channel.issued) ??
    summary.calls[created ?? -1]
  );
}

export function endingVerb({ communicator }: Member): string {
  return communicator.left ? 'closed the communicator' : 'exited';
}

export function epochMsOf({ summary }: Member, { startNs }: CallReport): number {
  return summary.originEpochMs + startNs / 1e6;
}

/** Empty without a call. */
export function relation(role: Related['role'], label: string, call: CallReport | undefined): Related[] {
  return call ? [{ role, label, call }] : [];
}

/** Says which communicator is meant, if the rank has several. */
export function creationOf({ summary, communicator }: Member): Related[] {
  const call = summary.communicators.length > 1 ? summary.calls[communicator.created ?? -1] : undefined;
  return relation('created', 'the communicator is made here', call);
}

/** For sides that differ where their digests hold only hashes. `what` is a plural. */
export function mismatchWithin(
  { from, to }: Interval,
  what: string,
  odd: readonly [Side, ...Side[]],
  other: Side,
  members: readonly Member[],
  culprits: readonly Member[],
): Mismatch | undefined {
  const [side] = odd;
  const call = callAt(side, side.channel.issued);
  const traces = [side, other].map((one) => `${ranksName([one])} on ${one.summary.process.host}`).join(' and ');
  return (
    call && {
      members,
      culprits,
      severity: 'error',
      message: `${ranksThat(odd, 'differs', 'differ')} from ${ranksName([other])} somewhere in ${what} ${from} to ${to} of ${communicatorName(members)}, of which the digests hold only a hash.`,
      hint: `Check the traces of ${traces} together to find the call. The one shown here is only the rank's last.`,
      call,
      related: [],
      epochMs: side.summary.originEpochMs,
    }
  );
}
