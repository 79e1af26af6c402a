/** NCCL's communicators, as one process sees them. */
import type { OperationKind } from '../../../api/traits.js';
import type { ReadonlyDeep } from '../../../base/readonly-deep.js';
import type { Call, KernelInfo } from '../../../trace/call.js';
import type { Use } from './memory.js';
import type { Point } from './resources.js';

/** A collective, a send or a receive, as the program asked for it. */
export interface Operation {
  readonly call: Call;
  readonly channel: Channel;
  readonly kind: OperationKind;
  readonly count: number;
  readonly datatype: number;
  /** Undefined where the kind has none. */
  readonly op: number | undefined;
  readonly root: number | undefined;
  /** The handle. */
  readonly stream: number;
  readonly uses: readonly Use[];
}

/** One run of an operation. A captured one runs at each launch of its graph. */
export interface Issued {
  readonly operation: Operation;
  /** Its place in its channel, from 1. Ranks match operations by this. */
  readonly sequence: number;
  /** The operation's own call, or the graph's launch. */
  readonly by: Call;
  /** It is complete once this is. Undefined until the call that submits it has returned. */
  end: Point | undefined;
  /** NCCL launches it from a thread of its own, some time after `end`. */
  isDeferred: boolean;
}

/** Whether the host has seen it finish. */
export function isComplete({ end, isDeferred }: ReadonlyDeep<Issued>): boolean {
  return end !== undefined && end.stream.completed >= end.sequence + Number(isDeferred);
}

/** Operations that are matched in order: a communicator's collectives, or its sends to or receives from one peer. */
export class Channel {
  /** How many it has had since the communicator was made, those that the trace lacks included. */
  issued = 0;

  constructor(
    readonly communicator: Communicator,
    readonly kind: 'collectives' | 'sends' | 'receives',
    /** A rank in the communicator. */
    readonly peer: number | undefined,
  ) {}
}

export class Communicator {
  /** The size is 0 while it and the rank are unknown, as for a split that has not returned. */
  rank = 0;
  size = 0;
  /** By the recorder's numbers: 0 for the collectives, 1 + 2 * peer for sends and 2 + 2 * peer for receives. */
  readonly channels = new Map<number, Channel>();
  readonly collectives = this.channel(0);
  /** The first call that finalised, destroyed or aborted it. */
  left: Call | undefined = undefined;
  /** The first call that failed on it, or discarded some of its operations. Nothing is counted after that. */
  brokenBy: Call | undefined = undefined;
  /** NCCL runs a communicator's operations one after another, whatever their streams. */
  latest: Point | undefined = undefined;

  constructor(
    /** Equal on all its ranks. */
    readonly identity: number,
    /** Undefined if the trace lacks it. */
    readonly created: Call | undefined,
    readonly parent: Communicator | undefined,
  ) {}

  channel(number: number): Channel {
    let channel = this.channels.get(number);
    if (!channel) {
      const kind = number === 0 ? 'collectives' : number % 2 === 1 ? 'sends' : 'receives';
      channel = new Channel(this, kind, number === 0 ? undefined : Math.floor((number - 1) / 2));
      this.channels.set(number, channel);
    }
    return channel;
  }
}

/** What NCCL's kernels have been called since 2.19, and before. */
const KERNEL_NAME = /nccl(Dev)?Kernel_/;

export function isNcclKernel(kernel: ReadonlyDeep<KernelInfo> | undefined): boolean {
  return kernel !== undefined && KERNEL_NAME.test(kernel.name);
}

export class Communicators {
  /** In order of first sight. */
  readonly all: Communicator[] = [];
  /** The latest holder of each handle. */
  readonly byHandle = new Map<number, Communicator>();
  private readonly byIdentity = new Map<number, Communicator[]>();
  private hasLaunched = false;

  /** NCCL's kernels ran, and none of its calls was seen. */
  get areUnseen(): boolean {
    return this.hasLaunched && this.all.length === 0;
  }

  noteKernel(kernel: KernelInfo | undefined): void {
    this.hasLaunched ||= isNcclKernel(kernel);
  }

  add(communicator: Communicator): Communicator {
    const { identity } = communicator;
    this.all.push(communicator);
    this.byIdentity.set(identity, [...(this.byIdentity.get(identity) ?? []), communicator]);
    return communicator;
  }

  /** A process that drives several GPUs holds several ranks of one communicator. */
  find(identity: number, rank: number): Communicator | undefined {
    const ranks = this.byIdentity.get(identity);
    return ranks?.find((each) => each.size > 0 && each.rank === rank) ?? ranks?.find(({ size }) => size === 0);
  }
}
