/**
 * What one process says of its communicators to the rules about a whole job. It is plain data, which abridge.ts
 * bounds for a digest.
 */
import type { OperationKind } from '../../../api/traits.js';
import type { Ending } from '../../../trace/process.js';
import type { CallReport, ProcessRef } from '../../report-types.js';

/** What the ranks must agree on. */
export interface Signature {
  readonly kind: OperationKind;
  readonly count: number;
  readonly datatype: number;
  /** Absent where the kind has none. All operators that the program made itself have one number. */
  readonly op?: number;
  readonly root?: number;
}

/** A signature, from one stack. */
export interface Shape extends Signature {
  /** In `CollectiveSummary.calls`. */
  readonly call: number;
}

/** Operations `from` to `to` of a channel, both included, which go through `pattern` again and again. */
export interface Run {
  readonly from: number;
  readonly to: number;
  readonly pattern: readonly number[];
}

/** One operation, exactly. `callOf` makes a report of it. */
export interface Entry {
  /** Its place in its channel, from 1. */
  readonly sequence: number;
  /** In `CollectiveSummary.shapes`. */
  readonly shape: number;
  /** Of the operation's own call. */
  readonly index: number;
  /** When it, or the launch of its graph, was entered, on the process's clock. */
  readonly startNs: number;
}

/** The latest operations of a channel, as columns of `Entry`. The first is number `from`, and none is left out. */
export interface Tail {
  readonly from: number;
  readonly shapes: readonly number[];
  readonly indexes: readonly number[];
  readonly startsNs: readonly number[];
}

/**
 * Sums of hashes of the operations' numbers and signatures, up to each multiple of `stride` from `from` on. Only the
 * difference between two of them means anything.
 */
export interface Checkpoints {
  readonly stride: number;
  readonly from: number;
  readonly sums: readonly number[];
  /** The sum up to the end of the tail. */
  readonly total: number;
}

/** Operations that ranks match in order: a communicator's collectives, or its sends to or receives from one peer. */
export interface ChannelSummary {
  /** How many there were since the communicator was made, those before a window included. */
  readonly issued: number;
  /** The first that the host has not seen complete, of those that the trace holds. Those after it are taken to be open too. */
  readonly pending?: Entry;
  /** The last one that a call which never returned was waiting for. */
  readonly awaited?: number;
  /** Their patterns hold shapes. In order; what lies between two is outside the trace, or was abridged. */
  readonly runs: readonly Run[];
  /** The runs stop early, to fit a digest. */
  readonly isAbridged?: true;
  /** With that: the stretches that the trace holds, in order. */
  readonly held?: readonly Pick<Run, 'from' | 'to'>[];
  readonly checkpoints?: Checkpoints;
  readonly tail: Tail;
}

export interface TransferSummary extends ChannelSummary {
  /** A rank in the communicator. */
  readonly peer: number;
}

export interface CommunicatorSummary {
  /** Equal on all its ranks, and on no others. */
  readonly identity: number;
  /** The size is 0 if it and the rank are unknown, as for a split that never returned. */
  readonly rank: number;
  readonly size: number;
  /** The identity of the one that it was split from. */
  readonly parent?: number;
  /** These three are in `CollectiveSummary.calls`. The first has no result if the rank is still waiting for the others. */
  readonly created?: number;
  /** The rank finalised or destroyed it, or else aborted it. */
  readonly left?: { readonly how: 'closed' | 'aborted'; readonly call: number };
  /** A call on it failed, and nothing later is counted. */
  readonly brokenBy?: number;
  readonly collectives: ChannelSummary;
  readonly sends: readonly TransferSummary[];
  readonly receives: readonly TransferSummary[];
  /** It ended outside the window, so that there may have been sends and receives which are not listed. */
  readonly isForgotten?: true;
}

/** The order of one GPU's collectives across communicators, over a stretch of the run from which none is missing. */
export interface Interleaving {
  /** How many collectives each of the process's communicators had had before. Later ones had had none. */
  readonly before: readonly number[];
  /** Their patterns hold places in `CollectiveSummary.communicators`. */
  readonly runs: readonly Run[];
  /** Its start is left out, to fit a digest. */
  readonly isAbridged?: true;
}

export interface CollectiveSummary {
  readonly process: ProcessRef;
  readonly ending: Ending;
  /** Time 0 of the process, in milliseconds since 1970 by its host's clock. */
  readonly originEpochMs: number;
  /** Time 0 on the monotonic clock, in nanoseconds, which processes with one `bootId` share. */
  readonly origin: bigint;
  readonly bootId: string;
  /** The first call from each stack. */
  readonly calls: readonly CallReport[];
  readonly shapes: readonly Shape[];
  readonly communicators: readonly CommunicatorSummary[];
  readonly interleavings: readonly Interleaving[];
}
