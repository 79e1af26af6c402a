import type { Call, Mark, Range, ThreadInfo } from '../../trace/call.js';
import { type OpenTrack, type SpanSubject, type TimelineTrack, TrackPool } from './spans.js';

/** Ranges can be started and never ended, without limit. Those that begin while so many are open are left out. */
const MAX_OPEN_RANGES = 256;

/** The NVTX ranges of a thread, or of the whole process. */
export class RangeTracks {
  readonly #levels: TrackPool;
  readonly #open = new Map<Range, TimelineTrack>();

  constructor(openTrack: OpenTrack, thread: ThreadInfo | undefined) {
    this.#levels = new TrackPool((level) => openTrack({ kind: 'ranges', thread, level }));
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
export class ThreadTracks {
  readonly ranges: RangeTracks;
  /** By depth. */
  readonly #tracks: TimelineTrack[] = [];
  readonly #open: SpanSubject[] = [];
  #polls: TimelineTrack | undefined;
  #pollingUntil = 0;

  constructor(
    private readonly openTrack: OpenTrack,
    private readonly thread: ThreadInfo,
  ) {
    this.ranges = new RangeTracks(openTrack, thread);
  }

  enter(call: Call): void {
    const launch = call.kernel && call;
    if (launch) for (const outer of this.#open) if (outer.kind === 'call') outer.launch = launch;
    this.#push({ kind: 'call', call, launch }, call.start);
    if (call.detail?.lastRepeat !== undefined && call.detail.repeats) this.#poll(call, call.detail.lastRepeat);
  }

  leave(call: Call, time = call.end): void {
    const depth = this.#open.findLastIndex((subject) => subject.kind === 'call' && subject.call === call);
    this.#popTo(depth, time, time !== call.end);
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

  #push(subject: SpanSubject, time: number): void {
    const level = this.#open.push(subject) - 1;
    this.#tracks[level] ??= this.openTrack({ kind: 'calls', thread: this.thread, level });
    this.#tracks[level].begin(subject, time);
  }

  #popTo(depth: number, time: number, unfinished = false): void {
    while (depth >= 0 && this.#open.length > depth) {
      this.#open.pop();
      this.#tracks[this.#open.length]?.end(time, unfinished);
    }
  }

  /** A loop that polls two handles in turn gives two folded calls over the same time. */
  #poll(call: Call, until: number): void {
    if (until <= this.#pollingUntil) return;
    this.#polls ??= this.openTrack({ kind: 'polls', thread: this.thread, level: 0 });
    this.#polls.begin({ kind: 'polling', call }, Math.max(call.start, this.#pollingUntil));
    this.#polls.end(until);
    this.#pollingUntil = until;
  }
}
