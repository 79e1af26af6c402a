import type { Call } from '../../../trace/call.js';
import { longestRunOf } from '../../model/blocking.js';
import type { Point, Stream, Work } from '../../model/view.js';

/** Launches from one site that must have been seen complete before their record says anything about the next. */
const SAMPLES = 8;

/** What the run so far says about how long work can take. The trace does not show when kernels ran, only bounds. */
export class WorkHistory {
  /** By site: how much of its work was seen complete, and the longest time from submission until then. */
  private readonly samples: number[] = [];
  private readonly longest: number[] = [];
  /** Work that an implicit wait must have outlasted, though CUDA does not promise that. */
  private readonly drained = new WeakMap<Stream, number>();

  /** The call is about to show that all before these points is complete. */
  observe(call: Call, points: readonly Point[]): void {
    for (const { stream, sequence } of points) {
      for (const { call: submission, sequence: own } of stream.pending) {
        if (own > sequence) break;
        const { site, start } = submission;
        while (this.samples.length <= site) {
          this.samples.push(0);
          this.longest.push(0);
        }
        this.samples[site] = (this.samples[site] as number) + 1;
        this.longest[site] = Math.max(this.longest[site] as number, call.end - start);
      }
    }
  }

  drain(works: readonly Work[]): void {
    for (const { stream, sequence } of works) this.drained.set(stream, sequence);
  }

  isDrained({ stream, sequence }: Work): boolean {
    return sequence <= (this.drained.get(stream) ?? 0);
  }

  /**
   * Those of the pending works that can account for a call's wait. A call whose own cost is `uncertain` is believed
   * to have waited only for work submitted shortly before it.
   */
  ableToLast(pending: readonly Work[], call: Call, durationNs: number, uncertain: boolean): Work[] {
    const part = durationNs / 4;
    const works = pending.filter((work) => !this.isSurelyOver(work, call.start + part));
    const latest = works.at(-1);
    if (!latest || (uncertain && call.start - latest.call.end > durationNs / 10)) return [];
    let total = 0;
    for (const work of works) {
      total += longestRunOf(work);
      if (total >= part) return works;
    }
    return [];
  }

  /** Whether work from the same site has always been over by the time that is given. */
  private isSurelyOver({ call: { site, start } }: Work, time: number): boolean {
    return site > 0 && (this.samples[site] ?? 0) >= SAMPLES && start + (this.longest[site] ?? 0) < time;
  }
}
