/** What a timeline is made of, for the HTML page and for Perfetto alike. */
import type { Context, Stream, Work } from '../../replay/model/view.js';
import type { Call, Range, ThreadInfo } from '../../trace/call.js';
import type { MemoryUse } from '../stats/memory.js';

/** What a lane shows. `level` tells apart the lanes of things that nest or overlap, from 0. */
export type Topic = { readonly level: number } & (
  | { readonly kind: 'calls' | 'polls'; readonly thread: ThreadInfo }
  /** Without a thread, the ranges that hold for the whole process. */
  | { readonly kind: 'ranges'; readonly thread: ThreadInfo | undefined }
  | { readonly kind: 'submissions' | 'pending'; readonly stream: Stream }
  | { readonly kind: 'contexts' }
  | { readonly kind: 'memory'; readonly memory: keyof MemoryUse }
);

export type Subject =
  /** `launch` is the call itself or the one beneath it that names a kernel; it is known when the span ends. */
  | { readonly kind: 'call'; readonly call: Call; launch: Call | undefined }
  | { readonly kind: 'polling'; readonly call: Call }
  | { readonly kind: 'callback' }
  | { readonly kind: 'range'; readonly range: Range }
  | { readonly kind: 'submission'; readonly work: Work }
  /** From a submission until the host saw the stream drain. The GPU can have finished at any time within it. */
  | { readonly kind: 'pending'; readonly first: Work; seenBy: Call | undefined }
  | { readonly kind: 'context'; readonly context: Context }
  | { readonly kind: 'memory'; readonly bytes: number };

/** Takes the spans of one lane: each ends before the next begins. Times are the process's nanoseconds. */
export interface Lane {
  begin(subject: Subject, time: number): void;
  /** `unfinished` says that the trace ended first. */
  end(time: number, unfinished?: boolean): void;
}

/** Asked once for each lane, before its first span. */
export type OpenLane = (topic: Topic) => Lane;

/** Gives each of some spans that may overlap the lowest lane that is free. */
export class Levels {
  readonly #lanes: Lane[] = [];
  readonly #taken = new Set<Lane>();

  constructor(private readonly open: (level: number) => Lane) {}

  begin(subject: Subject, time: number): Lane {
    let lane = this.#lanes.find((candidate) => !this.#taken.has(candidate));
    if (!lane) {
      lane = this.open(this.#lanes.length);
      this.#lanes.push(lane);
    }
    this.#taken.add(lane);
    lane.begin(subject, time);
    return lane;
  }

  end(lane: Lane | undefined, time: number): void {
    if (lane && this.#taken.delete(lane)) lane.end(time);
  }

  /** Ends what is still open, innermost first. */
  finish(time: number): void {
    for (const lane of this.#lanes.toReversed()) if (this.#taken.delete(lane)) lane.end(time, true);
  }
}
