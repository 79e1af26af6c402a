import type { Stream, Work } from '../../replay/model/view.js';
import type { Call } from '../../trace/call.js';
import type { OpenTrack, SpanSubject, TimelineTrack } from './spans.js';

interface StreamTrackPair {
  readonly submissions: TimelineTrack;
  readonly pending: TimelineTrack;
}

/** What was submitted to each stream, and for how long the host had no proof that it was over. */
export class StreamTracks {
  readonly #tracks = new WeakMap<Stream, StreamTrackPair>();
  readonly #busy = new Map<Stream, SpanSubject & { kind: 'pending' }>();

  constructor(private readonly openTrack: OpenTrack) {}

  submit(work: Work): void {
    const { stream, call } = work;
    const { submissions, pending } = this.#tracksOf(stream);
    submissions.begin({ kind: 'submission', work }, call.start);
    submissions.end(call.start);
    if (this.#busy.has(stream)) return;
    const subject: SpanSubject = { kind: 'pending', first: work, seenBy: undefined };
    this.#busy.set(stream, subject);
    pending.begin(subject, call.start);
  }

  /** The model may have learnt that some work is complete: from this call, or else from a host callback. */
  settle(time: number, seenBy: Call | undefined): void {
    for (const [stream, subject] of this.#busy) {
      if (stream.busy) continue;
      subject.seenBy = seenBy;
      this.#tracksOf(stream).pending.end(time);
      this.#busy.delete(stream);
    }
  }

  finish(time: number): void {
    for (const stream of this.#busy.keys()) this.#tracksOf(stream).pending.end(time, true);
  }

  #tracksOf(stream: Stream): StreamTrackPair {
    let tracks = this.#tracks.get(stream);
    if (!tracks) {
      const open = (kind: keyof StreamTrackPair): TimelineTrack => this.openTrack({ kind, stream, level: 0 });
      tracks = { pending: open('pending'), submissions: open('submissions') };
      this.#tracks.set(stream, tracks);
    }
    return tracks;
  }
}
