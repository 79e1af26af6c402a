/** Makes a process's `CollectiveSummary` as its replay goes. */
import { type Call, isKept } from '../../../trace/call.js';
import { processRefOf } from '../../describe.js';
import { type Channel, type Communicator, type Issued, isComplete, precedes, type Step } from '../../model/view.js';
import type { CallReport } from '../../report-types.js';
import type { Checker, Watcher } from '../rule.js';
import { CheckpointLog, keyOf, signatureOf } from './checkpoints.js';
import { RunCoder } from './runs.js';
import type { ChannelSummary, CollectiveSummary, CommunicatorSummary, Shape, TransferSummary } from './summary.js';

/** How many of a channel's latest operations are kept in full. */
const TAIL_LENGTH = { collectives: 128, sends: 16, receives: 16 };
/** A host runs no further ahead of its GPU than this, whether or not it was seen to wait. */
const PENDING_LIMIT = 4096;

class ChannelLog {
  readonly coder = new RunCoder();
  readonly checkpoints = new CheckpointLog();
  /** Those that may be pending, or in the tail. */
  latest: Issued[] = [];
}

/** The collectives of one GPU, from which none is missing. */
interface Stretch {
  readonly before: readonly number[];
  readonly coder: RunCoder;
  length: number;
}

/** Numbers things in order of first sight. */
class Table<Item> {
  readonly items: Item[] = [];
  private readonly numbers = new Map<unknown, number>();

  number(key: unknown, create: () => Item): number {
    let number = this.numbers.get(key);
    if (number === undefined) {
      number = this.items.push(create()) - 1;
      this.numbers.set(key, number);
    }
    return number;
  }
}

class CollectiveWatcher implements Watcher {
  readonly allDomains = true;
  private readonly logs = new Map<Channel, ChannelLog>();
  private readonly calls = new Table<CallReport>();
  private readonly shapes = new Table<Shape>();
  private readonly stretches: Stretch[] = [];
  /** By device. */
  private readonly openStretches = new Map<unknown, Stretch>();
  private readonly places = new Map<Communicator, number>();

  constructor(private readonly checker: Checker) {}

  readonly functions: Watcher['functions'] = ({ traits }) => traits.keeps === 'count';

  entered(step: Step): void {
    for (const issued of step.issued ?? []) {
      const { operation, sequence } = issued;
      const log = this.logs.get(operation.channel) ?? new ChannelLog();
      this.logs.set(operation.channel, log);
      const follows = (log.latest.at(-1)?.sequence ?? 0) === sequence - 1;
      if (!follows) log.latest = [];
      if (log.latest.push(issued) > 2 * PENDING_LIMIT) log.latest = log.latest.slice(PENDING_LIMIT);
      log.checkpoints.add(sequence, keyOf(signatureOf(operation)));
      log.coder.add(sequence, this.shapeOf(issued));
      if (operation.channel.kind === 'collectives') this.interleave(step, issued, follows);
    }
  }

  summary(): CollectiveSummary {
    const { process, model } = this.checker;
    const { originEpochMs, origin, bootId } = process.info;
    return {
      process: processRefOf(process),
      ending: process.ending,
      originEpochMs,
      origin,
      bootId,
      communicators: model.communicators.all.map((each) => this.summarise(each)),
      interleavings: this.stretches
        .filter(() => model.communicators.all.length > 1)
        .map(({ before, coder }) => ({ before, runs: coder.finish() })),
      shapes: this.shapes.items,
      calls: this.calls.items,
    };
  }

  private interleave(step: Step, issued: Issued, follows: boolean): void {
    const { call, home } = step;
    const { all } = this.checker.model.communicators;
    const { communicator } = issued.operation.channel;
    if (!this.places.has(communicator)) this.places.set(communicator, all.indexOf(communicator));
    if (isKept(call) || !follows) this.openStretches.clear();
    if (isKept(call)) return;
    const stretch = this.openStretches.get(home?.device) ?? this.beginStretch(step, issued);
    stretch.coder.add(++stretch.length, this.places.get(communicator) as number);
  }

  private beginStretch({ home, issued = [] }: Step, first: Issued): Stretch {
    // The model has already issued all that a graph holds.
    const rest = issued.slice(issued.indexOf(first));
    const before = this.checker.model.communicators.all.map(
      ({ collectives }) =>
        (rest.find(({ operation }) => operation.channel === collectives)?.sequence ?? collectives.issued + 1) - 1,
    );
    const stretch = { before, coder: new RunCoder(), length: 0 };
    this.stretches.push(stretch);
    this.openStretches.set(home?.device, stretch);
    return stretch;
  }

  private callOf(call: Call, key: unknown = call): number {
    return this.calls.number(key, () => this.checker.describer.describe(call));
  }

  private shapeOf({ operation }: Issued): number {
    const { call } = operation;
    const [signature, source] = [signatureOf(operation), `${call.fn.id} ${call.site}`];
    return this.shapes.number(`${source} ${keyOf(signature)}`, () => ({
      ...signature,
      call: this.callOf(call, source),
    }));
  }

  private summarise(communicator: Communicator): CommunicatorSummary {
    const { identity, rank, size, parent, created, left, brokenBy } = communicator;
    const transfers = (kind: Channel['kind']): TransferSummary[] =>
      [...communicator.channels.values()]
        .filter((channel) => channel.kind === kind && channel.issued > 0)
        .map((channel) => ({ peer: channel.peer as number, ...this.summariseChannel(channel) }));
    return {
      identity,
      rank,
      size,
      ...(parent && { parent: parent.identity }),
      ...(created && { created: this.callOf(created) }),
      ...(left && { left: { how: left.fn.traits.leaves ?? 'closed', call: this.callOf(left) } }),
      ...(brokenBy && { brokenBy: this.callOf(brokenBy) }),
      ...(left && isKept(left) && { isForgotten: true }),
      collectives: this.summariseChannel(communicator.collectives),
      sends: transfers('sends'),
      receives: transfers('receives'),
    };
  }

  /** One that has no end is still in the call that submits it, or in a group that was never ended. */
  private isAwaited({ end, by }: Issued): boolean {
    return this.checker.inFlight.some(({ call, awaited, work }) =>
      end
        ? (awaited ?? (work ? [work] : [])).some((point) => precedes(end, point))
        : call.thread === by.thread && call.fn.domain === by.fn.domain,
    );
  }

  private summariseChannel(channel: Channel): ChannelSummary {
    const { coder, checkpoints: checkpointLog, latest } = this.logs.get(channel) ?? new ChannelLog();
    const [runs, checkpoints] = [coder.finish(), checkpointLog.finish()];
    const shapeOf = (issued: Issued): number => this.shapeOf(issued);
    const tail = latest.slice(-TAIL_LENGTH[channel.kind]);
    // A communicator's operations finish in order. What became of a kept one is unknown, so it counts as done.
    const pending = latest[latest.findLastIndex((issued) => isComplete(issued) || isKept(issued.by)) + 1];
    const awaited =
      pending && latest.findLast((issued) => issued.sequence >= pending.sequence && this.isAwaited(issued));
    return {
      issued: channel.issued,
      ...(pending && {
        pending: {
          sequence: pending.sequence,
          shape: shapeOf(pending),
          index: pending.operation.call.index,
          startNs: pending.by.start,
        },
      }),
      ...(awaited && { awaited: awaited.sequence }),
      runs,
      ...(checkpoints && { checkpoints }),
      tail: {
        from: tail[0]?.sequence ?? channel.issued + 1,
        shapes: tail.map(shapeOf),
        indexes: tail.map(({ operation }) => operation.call.index),
        startsNs: tail.map(({ by }) => Math.round(by.start)),
      },
    };
  }
}

/** For `Checker.shared`. */
export function watchCollectives(checker: Checker): Watcher & { summary(): CollectiveSummary } {
  return new CollectiveWatcher(checker);
}
