/**
 * Holds a process's spans within a budget. While they fit, all are kept. Beyond that a grain grows, and neighbours that
 * together last no longer than it become one; long spans and those that are pinned stay as they are.
 */
import type { Lane, Subject, Topic } from '../timeline/spans.js';

export interface Stroke {
  readonly start: number;
  end: number;
  count: number;
  busy: number;
  /** The weightiest of the spans that it stands for. */
  subject: Subject;
  weight: number;
  readonly pinned: boolean;
  unfinished: boolean;
}

export interface SketchRow {
  readonly topic: Topic;
  /** It takes the spans of the lanes for which there was no row left. */
  readonly shared: boolean;
  strokes: Stroke[];
}

export interface SketchOptions {
  readonly maxStrokes: number;
  readonly isPinned: (subject: Subject) => boolean;
  /** Hears of each pinned span, at its own times even where a shared row has to merge it. */
  readonly onPinned: (row: SketchRow, stroke: Stroke) => void;
}

const MAX_LEVELS = 8;
/** Threads, and streams, that get rows of their own. */
const MAX_OWNERS = 48;
const FINEST_GRAIN_NS = 1000;
const GROWTH = 1.5;
/** Coarsening frees this much of the budget, so that it is rare. */
const HEADROOM = 0.2;

export class Sketch {
  grain = 0;
  readonly #rows = new Map<string, SketchRow>();
  readonly #owners = { thread: new Map<object, number>(), stream: new Map<object, number>() };
  #strokes = 0;
  #limit: number;

  constructor(private readonly options: SketchOptions) {
    this.#limit = options.maxStrokes;
  }

  get rows(): SketchRow[] {
    return [...this.#rows.values()];
  }

  lane(topic: Topic): Lane {
    if (topic.level >= MAX_LEVELS && topic.kind !== 'contexts') return { begin() {}, end() {} };
    const row = this.#rowOf(topic);
    let open: Subject | undefined;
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

  #rowOf(topic: Topic): SketchRow {
    const owner = this.#ownerOf(topic);
    const key = `${topic.kind} ${owner} ${Math.min(topic.level, MAX_LEVELS - 1)}`;
    const row = this.#rows.get(key) ?? { topic, shared: owner === undefined, strokes: [] };
    this.#rows.set(key, row);
    return row;
  }

  /** Undefined for a thread or a stream beyond the limit. */
  #ownerOf(topic: Topic): number | string | undefined {
    const owner = 'stream' in topic ? topic.stream : 'thread' in topic && topic.thread;
    if (!owner) return 'memory' in topic ? topic.memory : 'process';
    const numbers = this.#owners['stream' in topic ? 'stream' : 'thread'];
    if (!numbers.has(owner) && numbers.size < MAX_OWNERS) numbers.set(owner, numbers.size);
    return numbers.get(owner);
  }

  #add(row: SketchRow, stroke: Stroke): void {
    if (stroke.pinned) this.options.onPinned(row, { ...stroke });
    this.#strokes += this.#append(row.strokes, stroke);
    if (this.#strokes > this.#limit) this.#coarsen();
  }

  /** Returns by how many the strokes grew. */
  #append(strokes: Stroke[], stroke: Stroke): number {
    const before = strokes.length;
    let latest = stroke;
    for (let last = strokes.at(-1); last && this.#belongTogether(last, latest); last = strokes.at(-1)) {
      strokes.pop();
      latest = last.start <= latest.start ? absorb(last, latest) : absorb(latest, last);
    }
    return strokes.push(latest) - before;
  }

  /** Only spans of different lanes overlap. */
  #belongTogether(earlier: Stroke, later: Stroke): boolean {
    if (later.start < earlier.end) return true;
    return later.end - earlier.start < this.grain && !earlier.pinned && !later.pinned;
  }

  #coarsen(): void {
    const target = this.options.maxStrokes * (1 - HEADROOM);
    const latest = this.rows.reduce((time, { strokes }) => Math.max(time, strokes.at(-1)?.end ?? 0), 0);
    while (this.#strokes > target && this.grain <= latest) {
      this.grain = Math.max(FINEST_GRAIN_NS, Math.round(this.grain * GROWTH));
      this.#strokes = 0;
      for (const row of this.#rows.values()) {
        const fewer: Stroke[] = [];
        for (const stroke of row.strokes) this.#strokes += this.#append(fewer, stroke);
        row.strokes = fewer;
      }
    }
    // What is pinned cannot shrink, and must not have every further span try again.
    this.#limit = Math.max(this.options.maxStrokes, this.#strokes / (1 - HEADROOM));
  }
}

function absorb(first: Stroke, second: Stroke): Stroke {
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
