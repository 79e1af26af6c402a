import type { Call, Mark, Range, ThreadInfo } from '../../trace/call.js';
import { type Lane, Levels, type OpenLane, type Subject } from './spans.js';

/** Ranges can be started and never ended, without limit. Those that begin while so many are open are left out. */
const MAX_OPEN_RANGES = 256;

/** The NVTX ranges of a thread, or of the whole process. */
export class RangeLanes {
  readonly #levels: Levels;
  readonly #open = new Map<Range, Lane>();

  constructor(openLane: OpenLane, thread: ThreadInfo | undefined) {
    this.#levels = new Levels((level) => openLane({ kind: 'ranges', thread, level }));
  }

  mark({ kind, range, start }: Mark & { range: Range }): void {
    if (kind === 'rangeEnd') {
      this.#levels.end(this.#open.get(range), start);
      this.#open.delete(range);
    } else if (this.#open.size < MAX_OPEN_RANGES) {
      this.#open.set(range, this.#levels.begin({ kind: 'range', range }, start));
    }
  }

  finish(time: number): void {
    this.#levels.finish(time);
  }
}

/** One thread's calls, with those beneath them, its host callbacks, its polling and its ranges. */
export class ThreadLanes {
  readonly ranges: RangeLanes;
  /** By depth. */
  readonly #lanes: Lane[] = [];
  readonly #open: Subject[] = [];
  #polls: Lane | undefined;
  #pollingUntil = 0;

  constructor(
    private readonly openLane: OpenLane,
    private readonly thread: ThreadInfo,
  ) {
    this.ranges = new RangeLanes(openLane, thread);
  }

  enter(call: Call): void {
    const launch = call.kernel && call;
    if (launch) for (const outer of this.#open) if (outer.kind === 'call') outer.launch = launch;
    this.#push({ kind: 'call', call, launch }, call.start);
    if (call.detail?.lastRepeat !== undefined && call.detail.repeats) this.#poll(call, call.detail.lastRepeat);
  }

  leave(call: Call): void {
    const depth = this.#open.findLastIndex((subject) => subject.kind === 'call' && subject.call === call);
    this.#popTo(depth, call.end);
  }

  enterCallback(time: number): void {
    this.#push({ kind: 'callback' }, time);
  }

  leaveCallback(time: number): void {
    this.#popTo(
      this.#open.findLastIndex(({ kind }) => kind === 'callback'),
      time,
    );
  }

  finish(time: number): void {
    this.#popTo(0, time, true);
    this.ranges.finish(time);
  }

  #push(subject: Subject, time: number): void {
    const level = this.#open.push(subject) - 1;
    this.#lanes[level] ??= this.openLane({ kind: 'calls', thread: this.thread, level });
    this.#lanes[level].begin(subject, time);
  }

  #popTo(depth: number, time: number, unfinished = false): void {
    while (depth >= 0 && this.#open.length > depth) {
      this.#open.pop();
      this.#lanes[this.#open.length]?.end(time, unfinished);
    }
  }

  /** A loop that polls two handles in turn gives two folded calls over the same time. */
  #poll(call: Call, until: number): void {
    if (until <= this.#pollingUntil) return;
    this.#polls ??= this.openLane({ kind: 'polls', thread: this.thread, level: 0 });
    this.#polls.begin({ kind: 'polling', call }, Math.max(call.start, this.#pollingUntil));
    this.#polls.end(until);
    this.#pollingUntil = until;
  }
}
