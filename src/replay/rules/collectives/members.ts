/** Puts the processes' summaries together by communicator, and reads single operations out of them. */
import { enumName } from '../../../api/enums.js';
import { groupBy } from '../../../base/collections.js';
import type { CallReport } from '../../report-types.js';
import { runAt, symbolAt } from './runs.js';
import type { ChannelSummary, CollectiveSummary, CommunicatorSummary, Entry, Shape } from './summary.js';

/** One rank of a communicator. */
export interface Member {
  readonly summary: CollectiveSummary;
  readonly communicator: CommunicatorSummary;
}

/** For each communicator, those of its ranks that the summaries hold, in the summaries' order. */
export function membersByCommunicator(summaries: readonly CollectiveSummary[]): [Member, ...Member[]][] {
  const members = summaries.flatMap((summary) =>
    summary.communicators.map((communicator) => ({ summary, communicator })),
  );
  return groupBy(members, ({ communicator }) => communicator.identity);
}

/** The process drives several GPUs, and so is several ranks of the communicator. */
export function holdsSeveral({ summary, communicator }: Member): boolean {
  return summary.communicators.some((other) => other !== communicator && other.identity === communicator.identity);
}

/** The rank in the job; without a launcher, that in the process's first communicator, which as a rule is the whole job's. */
export function jobRankOf(member: Member): number {
  const { summary, communicator } = member;
  const [first = communicator] = summary.communicators;
  return holdsSeveral(member) ? communicator.rank : (summary.process.rank ?? first.rank);
}

/** An operation of the tail, or the first pending one. */
export function entryAt({ tail, pending }: ChannelSummary, sequence: number): Entry | undefined {
  const at = sequence - tail.from;
  const [shape, index = 0, startNs = 0] = [tail.shapes[at], tail.indexes[at], tail.startsNs[at]];
  if (shape !== undefined) return { sequence, shape, index, startNs };
  return pending?.sequence === sequence ? pending : undefined;
}

/** Undefined for an operation that has not been issued, or that the summary lacks. */
export function shapeAt({ shapes }: CollectiveSummary, channel: ChannelSummary, sequence: number): Shape | undefined {
  const run = runAt(channel.runs, sequence);
  return shapes[run ? symbolAt(run, sequence) : (entryAt(channel, sequence)?.shape ?? -1)];
}

/**
 * An operation's call, with its own count, type, operator and root. Its index and time are its own too if it has an
 * entry. All else is that of the first call from its stack.
 */
export function callOf(summary: CollectiveSummary, channel: ChannelSummary, sequence: number): CallReport | undefined {
  const shape = shapeAt(summary, channel, sequence);
  const first = shape && summary.calls[shape.call];
  if (!first) return undefined;
  const { index, startNs } = entryAt(channel, sequence) ?? first;
  const { count, datatype, op = 0, root } = shape;
  const own: Record<string, string | number | undefined> = {
    count,
    sendcount: count,
    recvcount: count,
    datatype: enumName('ncclDataType_t', datatype) ?? datatype,
    op: enumName('ncclRedOp_t', op) ?? op,
    root,
    peer: 'peer' in channel ? Number(channel.peer) : undefined,
    sequence,
  };
  // Buffers and handles differ from call to call, and are not kept.
  const args = Object.keys(first.args).flatMap((name) => (own[name] === undefined ? [] : [[name, own[name]]]));
  return { ...first, index, startNs, args: Object.fromEntries(args) };
}
