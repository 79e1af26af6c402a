/**
 * Waits that the model cannot place: for a value in memory, a semaphore, or an event that a graph or another process
 * records.
 *
 * Such a wait may be for any work, even work that is submitted later. So until the host has seen it pass, all that is
 * ordered after it races with nothing. Once the host has, all work submitted by then may be complete, and later work is
 * checked as usual. Neither counts as proof that anything is complete.
 */
import type { Stream, VectorClock } from './resources.js';

export class UnseenWaits {
  /** Work up to this sequence may have been complete when the host last saw such a wait pass. */
  maybeDone = 0;
  /** By stream, the sequences between which its unfinished ones lie. */
  private readonly open = new Map<Stream, { first: number; last: number }>();

  /** The stream's latest work is such a wait. */
  add(stream: Stream): void {
    const { submitted } = stream;
    this.open.set(stream, { first: this.open.get(stream)?.first ?? submitted, last: submitted });
  }

  /** Whether one comes before the stream's next work. */
  holds(stream: Stream, after: VectorClock): boolean {
    if (this.open.size === 0) return false;
    for (const [other, { first }] of this.open) if (other === stream || first <= (after[other.slot] ?? 0)) return true;
    return false;
  }

  /** The host has seen more of the stream complete, at a time when the latest work of all is `sequence`. */
  advance(stream: Stream, sequence: number): void {
    const waits = this.open.size > 0 ? this.open.get(stream) : undefined;
    if (!waits || stream.completed < waits.first) return;
    this.maybeDone = sequence;
    if (stream.completed >= waits.last) this.open.delete(stream);
    else waits.first = stream.completed + 1;
  }
}
