/** What CUDA guarantees about the order of work: vector clocks over streams, and what the host has seen complete. */
import type { Call } from '../../trace/call.js';
import type { Capture, CapturePoint } from './capture.js';
import type { Context } from './contexts.js';
import { Resource } from './resource.js';

/** For each stream's slot, the latest of its work that is known to come first. Never changed once shared. */
export type Clock = readonly number[];

const NOTHING: Clock = [];

/** A place in a stream: its work up to `sequence`, and all that this waits for. */
export interface Point {
  readonly stream: Stream;
  /** Work is numbered from 1 over the whole process, in order of submission. */
  readonly sequence: number;
  readonly after: Clock;
}

export type WorkKind = 'kernel' | 'copy' | 'memset' | 'graph' | 'host' | 'alloc' | 'free' | 'other';

export interface Work extends Point {
  /** Emptied by `Order.shed`. */
  after: Clock;
  readonly kind: WorkKind;
  readonly call: Call;
}

export type StreamKind = 'legacy' | 'perThread' | 'blocking' | 'nonBlocking';

/** The driver's queue is shorter than this, so older work has surely started and explains no wait. */
const PENDING_LIMIT = 4096;
/** Streams that are gone but whose work nothing has shown to be complete. Beyond this many, the oldest is taken to be. */
const RETIRED_LIMIT = 1024;

export class Stream extends Resource {
  /** Its place in clocks; -1 until it has work. */
  slot = -1;
  /** The sequence of its latest work, and of the latest that the host has seen complete. */
  submitted = 0;
  completed = 0;
  /** What its next work waits for on other streams. */
  after: Clock = NOTHING;
  /** Its work that is not known to be complete, oldest first. */
  pending: Work[] = [];
  /** It has waited for something that the model cannot place, such as a value in memory, so it is never said to race. */
  orderedUnseen = false;
  capture: Capture | undefined = undefined;
  /** For a blocking stream, the legacy stream's state when it last took that on. */
  legacySeen = -1;
  /** Bumped whenever the stream gains work or a wait. */
  version = 0;

  constructor(
    handle: number,
    created: Call | undefined,
    override readonly context: Context,
    readonly kind: StreamKind,
  ) {
    super('stream', handle, created, context);
  }

  /** It is the legacy default stream proper. That of a green context can be captured like any other stream. */
  get isImplicit(): boolean {
    return this.kind === 'legacy' && this.context.kind !== 'green';
  }

  get busy(): boolean {
    return this.submitted > this.completed;
  }
}

export class Event extends Resource {
  /** Its latest record, and the place that this marks: in a stream, or in a capture. */
  record: Call | undefined = undefined;
  point: Point | undefined = undefined;
  captured: CapturePoint | undefined = undefined;
  /** It can be recorded out of the model's sight: by another process, or by a graph. */
  recordedUnseen = false;

  constructor(
    handle: number,
    created: Call | undefined,
    context: Context | undefined,
    /** Undefined for an adopted event. */
    readonly timed: boolean | undefined,
  ) {
    super('event', handle, created, context);
  }
}

/** Whether `work` is sure to be over before what comes at `point` starts. */
export function precedes(work: Point, point: Point): boolean {
  const { stream, sequence } = work;
  if (sequence <= stream.completed) return true;
  return stream === point.stream ? sequence <= point.sequence : sequence <= (point.after[stream.slot] ?? 0);
}

export class Order {
  /** Work submitted so far. */
  sequence = 0;
  /** Kernel and graph launches so far. */
  launches = 0;
  private readonly slots: (Stream | undefined)[] = [];
  /** `Stream.completed` by slot, for merging clocks without a visit to every stream. */
  private readonly completed: number[] = [];
  private readonly freeSlots: number[] = [];
  private readonly retired = new Set<Stream>();

  submit(stream: Stream, kind: WorkKind, call: Call): Work {
    this.joinImplicitly(stream);
    if (stream.slot < 0) {
      stream.slot = this.freeSlots.pop() ?? this.slots.length;
      this.slots[stream.slot] = stream;
      this.completed[stream.slot] = stream.completed;
    }
    if (!stream.busy) stream.context.busy.add(stream);
    if (kind === 'kernel' || kind === 'graph') this.launches++;
    stream.submitted = ++this.sequence;
    this.changed(stream);
    const work: Work = { stream, sequence: stream.submitted, after: stream.after, kind, call };
    if (stream.pending.push(work) > 2 * PENDING_LIMIT) stream.pending = stream.pending.slice(PENDING_LIMIT);
    return work;
  }

  /**
   * Once its call has returned, work is only ever the earlier of two things, and needs no clock. With many streams
   * those would be most of the memory. A host function's is still needed when it runs.
   */
  shed(work: Work): void {
    if (work.kind !== 'host') work.after = NOTHING;
  }

  /** The place that an event recorded now would mark. */
  mark(stream: Stream): Point {
    this.joinImplicitly(stream);
    return tail(stream);
  }

  /** What synchronising the stream waits for. Only the legacy stream reaches for others when it has nothing queued. */
  end(stream: Stream): Point {
    return stream.kind === 'legacy' ? this.mark(stream) : tail(stream);
  }

  /** What synchronising the context waits for. */
  endsOf(context: Context): Point[] {
    const points: Point[] = [];
    for (const stream of context.busy) points.push(tail(stream));
    for (const green of context.greens) points.push(...this.endsOf(green));
    return points;
  }

  /** Makes the stream's later work wait for the point. */
  wait(stream: Stream, point: Point): void {
    this.joinImplicitly(stream);
    if (point.stream.orderedUnseen) stream.orderedUnseen = true;
    if (!this.merge(stream, [point])) return;
    stream.context.busy.add(stream);
    this.changed(stream);
  }

  /** The host has seen the point pass. */
  complete(point: Point): void {
    const { stream, after } = point;
    for (let slot = 0; slot < after.length; slot++) {
      const earlier = this.slots[slot];
      if (earlier) this.advance(earlier, after[slot] ?? 0);
    }
    if (stream.after === after) stream.after = NOTHING;
    this.advance(stream, point.sequence);
    if (!stream.busy && stream.after === NOTHING) stream.context.busy.delete(stream);
  }

  /** The unfinished work that the point waits for, stream by stream and oldest first. */
  pendingBefore(point: Point): Work[] {
    const found: Work[] = [];
    for (const stream of this.slots) {
      for (const work of stream?.pending ?? []) {
        if (!precedes(work, point)) break;
        found.push(work);
      }
    }
    return found;
  }

  /** Every stream with work that is not known to be complete. */
  busyStreams(): Stream[] {
    return this.slots.filter((stream): stream is Stream => stream?.busy === true);
  }

  /** No more work can come to the stream. What it has goes on. */
  retire(stream: Stream): void {
    if (!stream.busy) {
      this.release(stream);
      return;
    }
    this.retired.add(stream);
    if (this.retired.size <= RETIRED_LIMIT) return;
    const [oldest] = this.retired;
    if (oldest) this.advance(oldest, oldest.submitted);
  }

  private advance(stream: Stream, sequence: number): void {
    if (sequence <= stream.completed) return;
    stream.completed = sequence;
    if (stream.slot >= 0) this.completed[stream.slot] = sequence;
    if (stream.busy) {
      const { pending } = stream;
      let done = 0;
      while (done < pending.length && (pending[done] as Work).sequence <= sequence) done++;
      pending.splice(0, done);
      return;
    }
    stream.pending = [];
    if (this.retired.size > 0 && this.retired.delete(stream)) this.release(stream);
  }

  // A slot can pass to another stream because sequences only grow: what old clocks hold for it is all in the past.
  private release(stream: Stream): void {
    stream.context.busy.delete(stream);
    stream.context.aheadOfLegacy.delete(stream);
    if (stream.slot < 0) return;
    this.slots[stream.slot] = undefined;
    this.freeSlots.push(stream.slot);
    stream.slot = -1;
  }

  private changed(stream: Stream): void {
    stream.version++;
    if (stream.kind === 'blocking' || stream.kind === 'perThread') stream.context.aheadOfLegacy.add(stream);
  }

  /** The legacy stream waits for its context's blocking streams, and they wait for it. */
  private joinImplicitly(stream: Stream): void {
    if (stream.kind === 'nonBlocking') return;
    const { legacy, aheadOfLegacy } = stream.context;
    if (stream === legacy) {
      if (aheadOfLegacy.size === 0) return;
      if (this.merge(legacy, Array.from(aheadOfLegacy, tail))) legacy.version++;
      aheadOfLegacy.clear();
    } else if (stream.legacySeen !== legacy.version) {
      stream.legacySeen = legacy.version;
      this.merge(stream, [tail(legacy)]);
    }
  }

  /** Returns whether the points added anything to what the stream waits for. */
  private merge(stream: Stream, points: readonly Point[]): boolean {
    const before = stream.after;
    let merged = before;
    for (const { stream: other, sequence, after } of points) {
      if (sequence > other.completed && other !== stream) this.raise(stream, before, other.slot, sequence);
      if (after !== merged) this.raiseAll(stream, before, after);
      merged = after;
    }
    return stream.after !== before;
  }

  private raiseAll(stream: Stream, shared: Clock, other: Clock): void {
    const { completed } = this;
    for (let slot = 0; slot < other.length; slot++) {
      const sequence = other[slot] as number;
      if (sequence > (completed[slot] as number) && slot !== stream.slot) this.raise(stream, shared, slot, sequence);
    }
  }

  /** Others may hold the `shared` clock, so the first change is made to a copy. */
  private raise(stream: Stream, shared: Clock, slot: number, sequence: number): void {
    if (slot < stream.after.length && sequence <= (stream.after[slot] as number)) return;
    if (stream.after === shared) stream.after = shared.slice();
    const clock = stream.after as number[];
    while (clock.length <= slot) clock.push(0);
    clock[slot] = sequence;
  }
}

function tail(stream: Stream): Point {
  return { stream, sequence: stream.submitted, after: stream.after };
}
