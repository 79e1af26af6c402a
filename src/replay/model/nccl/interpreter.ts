/**
 * Takes NCCL's calls through the model. An operation is issued when it is called, and its buffers are used by work of
 * the kind `collective`, which enters its stream just before NCCL's own kernel: at once, or at the end of its group.
 */
import { arg, type Call, isKept, slotOf } from '../../../trace/call.js';
import { inputOf, outputOf } from '../../../trace/params.js';
import type { DomainInterpreter } from '../domain-model.js';
import type { Model } from '../model.js';
import { issue } from '../operations.js';
import { touch } from '../races.js';
import { Communicator, type Issued, type Operation } from '../state/communicators.js';
import { tail } from '../state/order.js';
import { PER_THREAD_STREAM, type Stream, type Work } from '../state/resources.js';
import type { ThreadState } from '../state/threads.js';
import type { Step } from '../step.js';
import { checkBuffers } from './buffers.js';

interface Queued {
  readonly issued: Issued;
  readonly stream: Stream | undefined;
  work?: Work;
}

interface Group {
  readonly began: number;
  depth: number;
  readonly queued: Queued[];
}

function argNamed(call: Call, ...names: readonly string[]): number | undefined {
  return call.args[slotOf(call.fn, ...names)];
}

export class NcclInterpreter implements DomainInterpreter {
  private readonly groups = new Map<ThreadState, Group>();
  private readonly submitting = new Map<Step, readonly Queued[]>();
  private readonly making = new Map<Step, Communicator>();

  constructor(private readonly model: Model) {}

  enter(step: Step): void {
    const { call } = step;
    const { traits } = call.fn;
    step.open = true;
    if (traits.joins) this.join(step);
    else if (traits.group) this.followGroup(step);
    const communicator = traits.operation || traits.leaves ? this.identify(call) : undefined;
    if (!communicator) return;
    if (traits.operation && step.failed) communicator.brokenBy ??= call;
    else if (traits.operation) this.operate(step, communicator);
    else {
      communicator.left ??= call;
      if (!communicator.brokenBy) communicator.collectives.issued = argNamed(call, 'sequence') ?? 0;
    }
  }

  leave(step: Step): void {
    const { call } = step;
    const { order, communicators } = this.model;
    const made = this.making.get(step);
    if (made && step.failed) made.brokenBy = call;
    if (made && step.succeeded) communicators.byHandle.set(arg(call, outputOf(call.fn, 'communicator')), made);
    for (const { issued, work } of this.submitting.get(step) ?? []) {
      if (step.failed) issued.operation.channel.communicator.brokenBy ??= call;
      if (!work) continue;
      issued.end = tail(work.stream);
      issued.isDeferred = !step.succeeded;
      order.shed(work);
    }
    this.making.delete(step);
    this.submitting.delete(step);
  }

  private join(step: Step): void {
    const { call } = step;
    const { communicators } = this.model;
    const identity = argNamed(call, 'identity');
    if (!identity) return;
    const made = new Communicator(
      identity,
      call,
      communicators.byHandle.get(arg(call, inputOf(call.fn, 'communicator'))),
    );
    [made.rank, made.size] = [argNamed(call, 'rank') ?? 0, Math.max(0, argNamed(call, 'nranks') ?? 0)];
    this.making.set(step, communicators.add(made));
  }

  /** Undefined for a handle that the recorder did not see made. */
  private identify(call: Call): Communicator | undefined {
    const { communicators } = this.model;
    const [identity, rank = 0, size = 0] = ['identity', 'rank', 'nranks'].map((name) => argNamed(call, name));
    if (!identity) return undefined;
    const communicator =
      communicators.find(identity, rank) ?? communicators.add(new Communicator(identity, undefined, undefined));
    if (size > 0) [communicator.rank, communicator.size] = [rank, size];
    communicators.byHandle.set(arg(call, inputOf(call.fn, 'communicator')), communicator);
    return communicator;
  }

  /** A window holds only some of the calls around a kept one, and its gap may hold a group's end. */
  private groupOf({ call, thread }: Step): Group | undefined {
    const { wholeSince } = this.model;
    const group = isKept(call) ? undefined : this.groups.get(thread);
    return group && (group.began >= wholeSince || call.start < wholeSince) ? group : undefined;
  }

  private followGroup(step: Step): void {
    const { call, thread } = step;
    if (isKept(call)) return;
    const group = this.groupOf(step) ?? { began: call.start, depth: 0, queued: [] };
    group.depth += call.fn.traits.group === 'start' ? 1 : -1;
    if (group.depth > 0) {
      this.groups.set(thread, group);
      return;
    }
    this.groups.delete(thread);
    if (call.fn.traits.group === 'end') this.submit(step, group.queued);
    else for (const { issued } of group.queued) issued.operation.channel.communicator.brokenBy ??= call;
  }

  private streamOf({ context, thread }: Step, handle: number): Stream | undefined {
    if (handle > PER_THREAD_STREAM) return this.model.handles.stream.get(handle);
    return context && (handle === PER_THREAD_STREAM ? thread.perThreadStreams.get(context) : context.legacy);
  }

  private read(step: Step, communicator: Communicator): Operation {
    const { call } = step;
    const kind = call.fn.traits.operation ?? 'allReduce';
    const peer = argNamed(call, 'peer');
    const operation = {
      call,
      kind,
      channel: communicator.channel(peer === undefined ? 0 : 2 * peer + (kind === 'send' ? 1 : 2)),
      count: argNamed(call, 'count', 'sendcount', 'recvcount') ?? 0,
      datatype: argNamed(call, 'datatype') ?? 0,
      op: argNamed(call, 'op'),
      root: argNamed(call, 'root'),
      stream: argNamed(call, 'stream') ?? 0,
    };
    return { ...operation, uses: checkBuffers(this.model, step, operation) };
  }

  private operate(step: Step, communicator: Communicator): void {
    const { call } = step;
    const operation = this.read(step, communicator);
    const stream = this.streamOf(step, operation.stream);
    step.stream = stream?.ending ? undefined : stream;
    const sequence = argNamed(call, 'sequence');
    if (!sequence) {
      const capture = this.model.captures.of(stream);
      if (stream && capture) capture.add(stream, { kind: 'collective', call, uses: operation.uses, operation });
      if (stream && capture) step.changes?.push({ kind: 'captured', stream });
    } else if (!communicator.brokenBy) {
      const queued = { issued: issue(step, operation, sequence), stream: step.stream };
      step.issued = [queued.issued];
      const group = this.groupOf(step);
      if (group) group.queued.push(queued);
      else if (!isKept(call)) this.submit(step, [queued]);
    }
  }

  /** A group's operations start once all their streams are ready, and then run together. */
  private submit(step: Step, queued: readonly Queued[]): void {
    const { model } = this;
    const { order } = model;
    this.submitting.set(step, queued);
    const streams = [...new Set(queued.flatMap(({ stream }) => (stream && !stream.ending ? stream : [])))];
    const communicators = new Set(queued.map(({ issued }) => issued.operation.channel.communicator));
    const after = [
      ...streams.map((stream) => order.mark(stream)),
      ...[...communicators].flatMap(({ latest }) => latest ?? []),
    ];
    for (const each of queued) {
      const { stream, issued } = each;
      if (!stream || stream.ending) continue;
      const { call, uses, channel } = issued.operation;
      for (const point of after) if (point.stream.context === stream.context) order.wait(stream, point);
      const work = order.submit(stream, 'collective', call);
      for (const use of uses) if (!use.allocation.ending) touch(model, step, work, use);
      [each.work, step.work, step.stream, channel.communicator.latest] = [work, work, stream, tail(stream)];
      step.changes?.push({ kind: 'submitted', work });
    }
    if (streams.length < 2) return;
    // Each stream goes on only when the whole group has finished.
    for (const end of streams.map(tail)) {
      for (const stream of streams) if (end.stream.context === stream.context) order.wait(stream, end);
    }
  }
}
