import type { Stream, Work } from '../../replay/model/view.js';
import type { Call } from '../../trace/call.js';
import type { Lane, OpenLane, Subject } from './spans.js';

interface Lanes {
  readonly submissions: Lane;
  readonly pending: Lane;
}

/** What was submitted to each stream, and for how long the host had no proof that it was over. */
export class StreamLanes {
  readonly #lanes = new WeakMap<Stream, Lanes>();
  readonly #busy = new Map<Stream, Subject & { kind: 'pending' }>();

  constructor(private readonly openLane: OpenLane) {}

  submit(work: Work): void {
    const { stream, call } = work;
    const { submissions, pending } = this.#lanesOf(stream);
    submissions.begin({ kind: 'submission', work }, call.start);
    submissions.end(call.start);
    if (this.#busy.has(stream)) return;
    const subject: Subject = { kind: 'pending', first: work, seenBy: undefined };
    this.#busy.set(stream, subject);
    pending.begin(subject, call.start);
  }

  /** The model may have learnt that some work is complete: from this call, or else from a host callback. */
  settle(time: number, seenBy: Call | undefined): void {
    for (const [stream, subject] of this.#busy) {
      if (stream.busy) continue;
      subject.seenBy = seenBy;
      this.#lanesOf(stream).pending.end(time);
      this.#busy.delete(stream);
    }
  }

  finish(time: number): void {
    for (const stream of this.#busy.keys()) this.#lanesOf(stream).pending.end(time, true);
  }

  #lanesOf(stream: Stream): Lanes {
    let lanes = this.#lanes.get(stream);
    if (!lanes) {
      const open = (kind: keyof Lanes): Lane => this.openLane({ kind, stream, level: 0 });
      lanes = { pending: open('pending'), submissions: open('submissions') };
      this.#lanes.set(stream, lanes);
    }
    return lanes;
  }
}
