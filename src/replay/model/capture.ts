/** Stream capture: which streams are capturing, and what that forbids. */
import type { Call } from '../../trace/call.js';
import { CAPTURE_IMPLICIT, CAPTURE_INVALIDATED, CAPTURE_UNSUPPORTED, INVALID_VALUE } from './codes.js';
import type { Context, ThreadState } from './contexts.js';
import type { GraphNode } from './graphs.js';
import type { Stream } from './order.js';
import type { Step } from './step.js';

export const captureModes = ['global', 'threadLocal', 'relaxed'] as const;

export type CaptureMode = (typeof captureModes)[number];

/** For each stream of a capture, how many of its nodes come before some place. */
type Reach = ReadonlyMap<Stream, number>;

export interface CapturePoint {
  readonly capture: Capture;
  readonly reach: Reach;
}

export class Capture {
  readonly nodes: GraphNode[] = [];
  /** The call that invalidated it. */
  brokenBy: Call | undefined = undefined;
  ended = false;
  /** The program changed its dependencies by hand, so the model no longer knows which branches are joined. */
  edited = false;
  private readonly members = new Map<Stream, { reach: Map<Stream, number>; last: Call }>();

  constructor(
    readonly origin: Stream,
    readonly mode: CaptureMode,
    readonly thread: ThreadState,
    readonly began: Call,
  ) {
    this.join(origin, new Map(), began);
  }

  get streams(): Iterable<Stream> {
    return this.members.keys();
  }

  /** Brings a stream into the capture, or makes one that is in it wait for more. */
  join(stream: Stream, reach: Reach, call: Call): void {
    const member = this.members.get(stream) ?? { reach: new Map(), last: call };
    this.members.set(stream, member);
    stream.capture = this;
    for (const [other, count] of reach) member.reach.set(other, Math.max(count, member.reach.get(other) ?? 0));
  }

  add(stream: Stream, node: GraphNode): void {
    this.nodes.push(node);
    const member = this.members.get(stream);
    if (!member) return;
    member.reach.set(stream, (member.reach.get(stream) ?? 0) + 1);
    member.last = node.call;
  }

  mark(stream: Stream): CapturePoint {
    return { capture: this, reach: new Map(this.members.get(stream)?.reach) };
  }

  /** The last call of a branch that the origin stream has not waited for. */
  unjoined(): Call | undefined {
    const joined = this.members.get(this.origin)?.reach;
    for (const [stream, { reach, last }] of this.members) {
      if ((reach.get(stream) ?? 0) > (joined?.get(stream) ?? 0)) return last;
    }
    return undefined;
  }
}

function isBlocking(stream: Stream): boolean {
  return stream.kind !== 'nonBlocking';
}

export class Captures {
  readonly active = new Set<Capture>();
  latest: Capture | undefined = undefined;
  /** The latest call that began, broke or ended a capture. */
  lastChange: Call | undefined = undefined;

  begin(capture: Capture): void {
    this.latest = capture;
    this.active.add(capture);
    this.lastChange = capture.began;
  }

  end(capture: Capture, call: Call): void {
    capture.ended = true;
    for (const stream of capture.streams) stream.capture = undefined;
    this.active.delete(capture);
    this.lastChange = call;
  }

  /** States that the step is not allowed during the capture, and invalidates that if the driver agreed. */
  forbid(step: Step, capture: Capture, result: number, why: string): void {
    const outcome = capture.brokenBy ? [result, CAPTURE_INVALIDATED] : [result];
    step.violate({ kind: 'breaks-capture', capture, why, outcome });
    if (step.failed && outcome.includes(step.call.result)) this.invalidate(capture, step.call);
  }

  invalidate(capture: Capture, call: Call): void {
    if (capture.brokenBy) return;
    capture.brokenBy = call;
    this.lastChange = call;
  }

  /** The captures that forbid the thread's unsafe calls, such as cuMemAlloc. */
  restricting(thread: ThreadState): Capture[] {
    if (thread.captureMode === 'relaxed') return [];
    return [...this.active].filter((capture) =>
      capture.thread === thread
        ? capture.mode !== 'relaxed'
        : capture.mode === 'global' && thread.captureMode === 'global',
    );
  }

  checkUnsafe(step: Step): void {
    for (const capture of this.restricting(step.thread)) {
      const whose =
        capture.thread === step.thread ? 'this thread' : `thread ${capture.thread.info.id}, in global mode,`;
      this.forbid(step, capture, CAPTURE_UNSUPPORTED, `is not allowed while ${whose} is capturing a graph`);
    }
  }

  checkUncapturable(step: Step): void {
    const capture = step.stream?.capture;
    if (capture) this.forbid(step, capture, CAPTURE_UNSUPPORTED, 'cannot be captured');
  }

  /** A refusal that the model did not foresee has broken a capture all the same. */
  followRefusal(step: Step): void {
    if (step.call.fn.traits.query || step.predictedResults.includes(step.call.result)) return;
    for (const capture of this.refusing(step)) this.invalidate(capture, step.call);
  }

  /** A launch or a wait with a bad argument breaks the capture that it was meant for. A copy does not. */
  followBadArgument({ call, stream }: Step): void {
    if (stream?.capture && call.result === INVALID_VALUE) this.invalidate(stream.capture, call);
  }

  private refusing({ call, stream, thread, context }: Step): Capture[] {
    if (call.result === CAPTURE_IMPLICIT) return context ? this.within(context, isBlocking) : [];
    if (stream?.capture) return [stream.capture];
    return call.result === CAPTURE_UNSUPPORTED && !stream ? this.restricting(thread) : [];
  }

  /** Checks a call that puts something into its stream. */
  checkSubmission(step: Step, stream: Stream): void {
    if (stream.capture?.brokenBy) {
      step.violate({ kind: 'capture-broken', capture: stream.capture, outcome: [CAPTURE_INVALIDATED] });
    }
    if (!stream.isImplicit) return;
    for (const capture of this.within(stream.context, isBlocking)) {
      const why = 'uses the legacy default stream, which would have to wait for a stream that is being captured';
      this.forbid(step, capture, CAPTURE_IMPLICIT, why);
    }
  }

  /** The captures with a stream in the context. */
  within(context: Context, counts: (stream: Stream) => boolean = () => true): Capture[] {
    return [...this.active].filter((capture) =>
      [...capture.streams].some((stream) => stream.context === context && counts(stream)),
    );
  }
}
