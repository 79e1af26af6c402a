import { least } from '../../base/collections.js';
import { type Call, type Entry, isKept, type Range } from '../../trace/call.js';
import type { ProcessTrace } from '../../trace/process.js';
import { isOutside } from '../../trace/window.js';
import { type Loop, mainLoop } from './main-loop.js';
import { isWork, withoutNumbers } from './markers.js';
import { Recurrence } from './recurrence.js';
import type { JobSteps, StepMarker } from './types.js';

/** Bounds memory where a job has new stacks, kernels or names for ever. The half that was seen longest ago goes. */
const MOST_MARKERS = 1 << 15;
const FEWEST_RANGES = 3;
const STEP_NAME = /step|iter|batch/i;

class RangeRecurrence extends Recurrence {
  /** The work within its ranges. */
  heldWork = 0;
  open: Range | undefined;
}

/** Finds a process's steps in one pass. Give it the calls and marks in order, and then ask. */
export class StepFinder {
  readonly #position = { work: 0, novelties: 0, intactFrom: 0 };
  readonly #calls = new Map<string, Recurrence>();
  readonly #ranges = new Map<string, RangeRecurrence>();

  constructor(private readonly process: ProcessTrace) {}

  add(entry: Entry): void {
    const { window } = this.process;
    if (entry.kind === 'call' ? isKept(entry) : window && isOutside(window, entry.start)) return;
    if (window?.gap && entry.start >= window.gap.to) this.#position.intactFrom = window.gap.to;
    if (entry.kind === 'call') this.#addCall(entry);
    else if (entry.kind === 'rangeBegin') this.#beginRange(entry.range);
    else if (entry.kind === 'rangeEnd') this.#endRange(entry.range);
  }

  /** Undefined if the process has no main loop. */
  steps(): JobSteps | undefined {
    const loop = this.#loop();
    const hasStart = !this.process.window && !this.process.losses.some(({ kind }) => kind === 'head');
    return (this.#stepRange(loop) ?? loop?.[0])?.asSteps(hasStart);
  }

  /** All that could mark the same steps, the best first. */
  markers(): StepMarker[] {
    const loop = this.#loop();
    return [this.#stepRange(loop) ?? [], loop ?? []].flat().map(({ marker }) => marker);
  }

  /** All that happens several times. */
  recurring(): StepMarker[] {
    const all = [...this.#ranges.values(), ...this.#calls.values()];
    return all.filter(({ count }) => count >= FEWEST_RANGES).map(({ marker }) => marker);
  }

  #loop(): Loop | undefined {
    return mainLoop([...this.#calls.values()], this.#position.work);
  }

  #addCall(call: Call): void {
    if (!isWork(call) || call.result !== 0) return;
    const key = `${call.site} ${call.fn.id} ${call.kernel?.id}`;
    const known = this.#calls.get(key);
    if (known) known.add(call.start, this.#position);
    else {
      makeRoom(this.#calls);
      this.#calls.set(key, new Recurrence({ kind: 'call', call }, call.start, this.#position));
      this.#position.novelties++;
    }
    this.#position.work++;
  }

  #beginRange(range: Range): void {
    const name = withoutNumbers(range.name);
    let known = this.#ranges.get(name);
    if (known) known.add(range.start, this.#position);
    else {
      makeRoom(this.#ranges);
      known = new RangeRecurrence({ kind: 'range', name }, range.start, this.#position);
      this.#ranges.set(name, known);
    }
    known.open = range;
  }

  #endRange(range: Range): void {
    const known = this.#ranges.get(withoutNumbers(range.name));
    if (known?.open === range) known.heldWork += this.#position.work - known.lastWork;
  }

  /** A range that holds most of the work, and is called a step or comes as often as the loop turns. */
  #stepRange(loop: Loop | undefined): Recurrence | undefined {
    const turns = loop?.[0];
    const fitting = [...this.#ranges].filter(([name, { count, heldWork, spannedWork }]) => {
      if (count < FEWEST_RANGES || heldWork < count || 2 * heldWork < spannedWork) return false;
      if (STEP_NAME.test(name)) return 4 * heldWork >= (turns?.usual.total ?? 0);
      return turns ? Math.abs(count - turns.count) <= 1 : 2 * heldWork >= this.#position.work;
    });
    const named = fitting.filter(([name]) => STEP_NAME.test(name));
    return least(named.length > 0 ? named : fitting, ([, { count, heldWork }]) => count + 1 / heldWork)?.[1];
  }
}

/** Reads a process for its steps alone. */
export function stepFinderOf(process: ProcessTrace): StepFinder {
  const finder = new StepFinder(process);
  const cursor = process.cursor();
  for (let entry = cursor.next(); entry; entry = cursor.next()) finder.add(entry);
  return finder;
}

function makeRoom(markers: Map<string, Recurrence>): void {
  if (markers.size < MOST_MARKERS) return;
  const byAge = [...markers].sort(([, a], [, b]) => a.lastWork - b.lastWork);
  for (const [key] of byAge.slice(0, MOST_MARKERS / 2)) markers.delete(key);
}
