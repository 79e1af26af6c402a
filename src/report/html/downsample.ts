/**
 * Keeps one process's spans within a budget, in one pass. For each span that ends, in order:
 *
 * 1. It goes to its track's row. The first 48 threads and streams have rows of their own, and the rest share some.
 * 2. It is merged with the span before it if they overlap, which happens only in a shared row.
 * 3. It is also merged if the two together are shorter than the resolution, unless either is pinned. The resolution
 *    starts at 0, so that nothing is merged while everything fits.
 * 4. Once the budget is exceeded, the resolution grows and all rows are merged again, until a fifth of it is free.
 */
import type { SpanSubject, TimelineTrack, TrackTopic } from '../timeline/spans.js';

export interface MergedSpan {
  readonly start: number;
  end: number;
  count: number;
  busy: number;
  /** Of the spans that it stands for, the longest, or of memory the highest. */
  subject: SpanSubject;
  weight: number;
  readonly pinned: boolean;
  unfinished: boolean;
}

export interface DownsampledRow {
  readonly topic: TrackTopic;
  /** It takes the spans of the tracks for which there was no row left. */
  readonly shared: boolean;
  spans: MergedSpan[];
}

export interface DownsampleOptions {
  readonly maxSpans: number;
  readonly isPinned: (subject: SpanSubject) => boolean;
  /** Hears of each pinned span, at its own times even where a shared row has to merge it. */
  readonly onPinned: (row: DownsampledRow, span: MergedSpan) => void;
}

const MAX_LEVELS = 8;
/** Threads, and streams, that get rows of their own. */
const MAX_OWNERS = 48;
const FINEST_RESOLUTION_NS = 1000;
const GROWTH = 1.5;
/** Coarsening frees this much of the budget, so that it is rare. */
const HEADROOM = 0.2;

export class Downsampler {
  resolution = 0;
  readonly #rows = new Map<string, DownsampledRow>();
  readonly #owners = { thread: new Map<object, number>(), stream: new Map<object, number>() };
  #spans = 0;
  #limit: number;

  constructor(private readonly options: DownsampleOptions) {
    this.#limit = options.maxSpans;
  }

  get rows(): DownsampledRow[] {
    return [...this.#rows.values()];
  }

  track(topic: TrackTopic): TimelineTrack {
    if (topic.level >= MAX_LEVELS && topic.kind !== 'contexts') return { begin() {}, end() {} };
    const row = this.#rowOf(topic);
    let open: SpanSubject | undefined;
    let start = 0;
    return {
      begin(subject, time) {
        open = subject;
        start = time;
      },
      end: (time, unfinished = false) => {
        if (!open) return;
        const busy = Math.max(0, time - start);
        const weight = open.kind === 'memory' ? open.bytes : busy;
        const pinned = this.options.isPinned(open);
        this.#add(row, { start, end: start + busy, count: 1, busy, subject: open, weight, pinned, unfinished });
      },
    };
  }

  #rowOf(topic: TrackTopic): DownsampledRow {
    const owner = this.#ownerOf(topic);
    const key = `${topic.kind} ${owner} ${Math.min(topic.level, MAX_LEVELS - 1)}`;
    const row = this.#rows.get(key) ?? { topic, shared: owner === undefined, spans: [] };
    this.#rows.set(key, row);
    return row;
  }

  /** Undefined for a thread or a stream beyond the limit. */
  #ownerOf(topic: TrackTopic): number | string | undefined {
    const owner = 'stream' in topic ? topic.stream : 'thread' in topic && topic.thread;
    if (!owner) return 'memory' in topic ? topic.memory : 'process';
    const numbers = this.#owners['stream' in topic ? 'stream' : 'thread'];
    if (!numbers.has(owner) && numbers.size < MAX_OWNERS) numbers.set(owner, numbers.size);
    return numbers.get(owner);
  }

  #add(row: DownsampledRow, span: MergedSpan): void {
    if (span.pinned) this.options.onPinned(row, { ...span });
    this.#spans += this.#append(row.spans, span);
    if (this.#spans > this.#limit) this.#coarsen();
  }

  /** Returns by how many the spans grew. */
  #append(spans: MergedSpan[], span: MergedSpan): number {
    const before = spans.length;
    let latest = span;
    for (let last = spans.at(-1); last && this.#belongTogether(last, latest); last = spans.at(-1)) {
      spans.pop();
      latest = last.start <= latest.start ? absorb(last, latest) : absorb(latest, last);
    }
    return spans.push(latest) - before;
  }

  /** Only spans of different tracks overlap. */
  #belongTogether(earlier: MergedSpan, later: MergedSpan): boolean {
    if (later.start < earlier.end) return true;
    return later.end - earlier.start < this.resolution && !earlier.pinned && !later.pinned;
  }

  #coarsen(): void {
    const target = this.options.maxSpans * (1 - HEADROOM);
    const latest = this.rows.reduce((time, { spans }) => Math.max(time, spans.at(-1)?.end ?? 0), 0);
    while (this.#spans > target && this.resolution <= latest) {
      this.resolution = Math.max(FINEST_RESOLUTION_NS, Math.round(this.resolution * GROWTH));
      this.#spans = 0;
      for (const row of this.#rows.values()) {
        const fewer: MergedSpan[] = [];
        for (const span of row.spans) this.#spans += this.#append(fewer, span);
        row.spans = fewer;
      }
    }
    // What is pinned cannot shrink, and must not have every further span try again.
    this.#limit = Math.max(this.options.maxSpans, this.#spans / (1 - HEADROOM));
  }
}

function absorb(first: MergedSpan, second: MergedSpan): MergedSpan {
  first.end = Math.max(first.end, second.end);
  first.count += second.count;
  first.busy += second.busy;
  first.unfinished ||= second.unfinished;
  if (second.weight > first.weight) {
    first.subject = second.subject;
    first.weight = second.weight;
  }
  return first;
}
