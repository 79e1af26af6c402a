/** Cuts the runs of one process into steps at the same point of their loop, and says what work each step did. */
import { groupBy, obtain } from '../../base/collections.js';
import { isIntact } from '../../replay/coverage.js';
import { stepFinderOf } from '../../replay/steps/finder.js';
import { isMarkedBy, isWork } from '../../replay/steps/markers.js';
import type { StepMarker } from '../../replay/steps/types.js';
import { type Entry, isKept, outermost } from '../../trace/call.js';
import type { ProcessTrace } from '../../trace/process.js';
import { spansLeftOut } from '../../trace/window.js';
import { hashText } from '../hash.js';
import { Callers } from '../survey/callers.js';
import { stableName } from '../survey/names.js';
import type { StepSpan } from './compared-steps.js';

/** Bounds memory and time. The latest steps are taken. */
const MOST_STEPS = 2048;

export interface WholeStep extends StepSpan {
  /** Equal, in any run, for steps with the same launches, copies and waits in any order. */
  readonly kind: number;
}

export interface WholeSteps {
  readonly latest: readonly WholeStep[];
  readonly count: number;
  /** Threads took turns to begin steps, so a span of time may hold parts of several. */
  readonly interleaved: boolean;
}

/** What recurs in one run, by names that hold in another. */
export class Rhythm {
  /** The names of all that could mark its steps, the best first. Empty if it has no steps. */
  readonly markerNames: readonly string[];
  readonly #steadyFrom: number;
  readonly #byName = new Map<string, StepMarker>();
  readonly #callers: Callers;

  constructor(private readonly process: ProcessTrace) {
    const finder = stepFinderOf(process);
    this.#callers = new Callers(process);
    this.#steadyFrom = finder.steps()?.steadyFrom ?? 0;
    // Lines tell calls apart, unless an edit has moved them.
    const namings = [true, false].map((withLines) => (marker: StepMarker) => this.#nameOf(marker, withLines));
    for (const nameOf of namings) {
      for (const [marker, other] of groupBy(finder.recurring(), nameOf)) {
        if (!other) this.#byName.set(nameOf(marker), marker);
      }
    }
    this.markerNames = namings.flatMap((nameOf) => finder.markers().map(nameOf));
  }

  has(name: string): boolean {
    return this.#byName.has(name);
  }

  /** Those after the warm-up of which no call is missing. */
  stepsMarkedBy(name: string): WholeSteps {
    const { losses, window } = this.process;
    const missing = [...losses.filter(({ isWindow }) => !isWindow), ...(window ? spansLeftOut(window) : [])];
    const marker = this.#byName.get(name);
    const hashes = new Map<string, number>();
    const latest: WholeStep[] = [];
    let [from, kind, count] = [Number.NEGATIVE_INFINITY, 0, 0];
    const beginners = new Set<Entry['thread']>();
    let beginner: Entry['thread'] | undefined;
    let interleaved = false;
    const cursor = this.process.cursor();
    for (let entry = cursor.next(); marker && entry; entry = cursor.next()) {
      if (entry.kind === 'call' && isKept(entry)) continue;
      if (isMarkedBy(marker, entry)) {
        const to = entry.kind === 'call' ? outermost(entry).start : entry.start;
        if (from >= this.#steadyFrom && isIntact(missing, from, to)) {
          count++;
          interleaved ||= entry.thread !== beginner && beginners.has(entry.thread);
          beginner = entry.thread;
          beginners.add(beginner);
          if (latest.push({ from, to, kind }) === 2 * MOST_STEPS) latest.splice(0, MOST_STEPS);
        }
        [from, kind] = [to, 0];
      }
      if (entry.kind !== 'call' || !isWork(entry)) continue;
      const { fn, kernel } = entry;
      const hash = obtain(hashes, kernel?.name ?? fn.name, () => hashText(kernel ? stableName(kernel.name) : fn.name));
      kind = (kind + hash) | 0;
    }
    return { latest: latest.slice(-MOST_STEPS), count, interleaved };
  }

  #nameOf(marker: StepMarker, withLines: boolean): string {
    if (marker.kind === 'range') return marker.name;
    const { fn, kernel, site } = marker.call;
    const { functions, lines } = this.#callers.at(site).path;
    return [fn.name, kernel && stableName(kernel.name), functions, withLines && lines].join('\0');
  }
}
