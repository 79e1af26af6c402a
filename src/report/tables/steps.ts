/** Where each of a process's steps begins. */
import { stepFinderOf } from '../../replay/steps/finder.js';
import { isMarkedBy } from '../../replay/steps/markers.js';
import { isKept, outermost } from '../../trace/call.js';
import type { ProcessTrace } from '../../trace/process.js';
import { isOutside } from '../../trace/window.js';

export interface StepRow {
  readonly step: number;
  readonly start: number;
  /** Unknown for the last step, and for the one before a window's gap. */
  readonly duration: number | undefined;
  readonly isWarmUp: boolean;
}

export class StepStarts {
  readonly #starts: number[] = [];
  readonly #warmUpCount: number;
  #reached = 0;

  constructor(private readonly process: ProcessTrace) {
    const steps = stepFinderOf(process).steps();
    this.#warmUpCount = steps?.warmUpCount ?? 0;
    if (!steps) return;
    const { window } = process;
    const cursor = process.cursor();
    for (let entry = cursor.next(); entry; entry = cursor.next()) {
      if (!isMarkedBy(steps.marker, entry)) continue;
      if (entry.kind === 'call') {
        if (entry.result === 0 && !isKept(entry)) this.#starts.push(outermost(entry).start);
      } else if (!window || !isOutside(window, entry.start)) this.#starts.push(entry.start);
    }
    // Calls around the markers of different threads need not have begun in the same order.
    this.#starts.sort((a, b) => a - b);
  }

  /** Ask in order of time. */
  stepAt(time: number): number | undefined {
    while ((this.#starts[this.#reached] ?? Number.POSITIVE_INFINITY) <= time) this.#reached++;
    return this.#reached > 0 ? this.#reached - 1 : undefined;
  }

  *rows(): Generator<StepRow> {
    const gap = this.process.window?.gap;
    for (const [step, start] of this.#starts.entries()) {
      const end = this.#starts[step + 1];
      const isWhole = end !== undefined && !(gap && start < gap.to && end >= gap.to);
      yield { step, start, duration: isWhole ? end - start : undefined, isWarmUp: step < this.#warmUpCount };
    }
  }
}
