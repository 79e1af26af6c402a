/**
 * Which lines grow.
 *
 * A line grows if what it holds at the start of a step keeps rising: its least in each of the last three quarters of the
 * steps is above that of the quarter before, and all of the last is above all of the second.
 *
 * Two things rise without being a loop of the program's. A run that ends within its first pass has its layers taken for
 * steps; but a layer brings weights that nothing has used yet, where a step comes back to the same ones. And a library
 * that builds or loads a model makes one weight after another; but it comes back to none of them.
 *
 * A window may be too short to show a rise. There a line also grows if what it holds dates from all through the run, and
 * it gave nothing old back in the window.
 */
import { distinct, sum } from '../../base/collections.js';
import type { Stacks } from '../../symbols/frame.js';
import type { Allocation, Progress } from '../model/view.js';
import type { Balance, MemoryLedger } from './ledger.js';
import { type HoldingLine, linesOf } from './lines.js';

const MOST_SAMPLES = 32;
const FEWEST_SAMPLES = 4;
const FEWEST_DATES = 8;
/** A pile has stopped once it has missed this many of its usual intervals. */
const QUIET_INTERVALS = 4;

export interface Growth {
  /** How much of what the line holds has come of it. */
  readonly bytes: number;
  /** Absent where the process has no steps. */
  readonly bytesPerStep?: number;
}

/** The state at the start of a step. */
interface Sample {
  readonly step: number;
  readonly balances: readonly Balance[];
  readonly progress: Progress;
  /** The steps so far that were the first to use something older than them all. */
  readonly novelSteps: number;
  /** The steps so far that used something older than the step before. */
  readonly returningSteps: number;
}

export class StepSamples {
  #samples: Sample[] = [];
  #stride = 1;
  #steps = 0;
  #novelSteps = 0;
  #returningSteps = 0;
  #isNovel = false;
  #isReturning = false;
  /** The indexes of the calls that began the first step, the one before the latest, and the latest. */
  #firstIndex = 0;
  #previousIndex = 0;
  #latestIndex = 0;

  /** Without `areSteps`, the times at which the host caught up with the GPU stand in for them. */
  constructor(
    private readonly stacks: Stacks,
    private readonly ledger: MemoryLedger,
    private readonly areSteps: boolean,
  ) {}

  beginStep(index: number, progress: Progress): void {
    const step = this.#steps++;
    if (step === 0) this.#firstIndex = index;
    [this.#previousIndex, this.#latestIndex] = [this.#latestIndex, index];
    if (this.#isNovel) this.#novelSteps++;
    if (this.#isReturning) this.#returningSteps++;
    this.#isNovel = this.#isReturning = false;
    if (step % this.#stride !== 0) return;
    const { balances } = this.ledger.statement();
    this.#samples.push({
      step,
      balances,
      progress,
      novelSteps: this.#novelSteps,
      returningSteps: this.#returningSteps,
    });
    if (this.#samples.length <= MOST_SAMPLES) return;
    this.#stride *= 2;
    this.#samples = this.#samples.filter((sample) => sample.step % this.#stride === 0);
  }

  /** For a holding that work is given: the indexes of the calls that made it and that last used it. */
  noteUse(made: number, lastUse: number): void {
    this.#isNovel ||= Math.max(made, lastUse) < this.#firstIndex;
    this.#isReturning ||= this.isBeforeLastStep(made);
  }

  /** Whether the call with this index came before the last whole step. */
  isBeforeLastStep(index: number): boolean {
    return index < this.#previousIndex;
  }

  /** Whether the steps work on something that lasts, where those of a set-up only make one thing after another. */
  comeBack(): boolean {
    return this.#isUsual(({ returningSteps }) => returningSteps);
  }

  /** Gives the growth that the samples so far show for a line. */
  judge(): (line: HoldingLine) => Growth | undefined {
    const history = this.#usable().map(
      ({ balances }) => new Map(linesOf(this.stacks, balances).map(({ key, bytes }) => [key, bytes])),
    );
    const mayBeLoading = !this.comeBack();
    return (line) =>
      mayBeLoading && isInPythonLibrary(this.stacks, line)
        ? undefined
        : this.#growthOf(history.map((bytes) => bytes.get(line.key) ?? 0));
  }

  /** The growth that a line's live holdings show by their dates. `launches` are those so far. */
  judgeByDates(pile: readonly Allocation[], launches: number): Growth | undefined {
    const dates = distinct(pile.map(({ madeAt }) => madeAt.launches)).sort((a, b) => a - b);
    const [first = 0, last = 0] = [dates[0], dates.at(-1)];
    const interval = (last - first) / (dates.length - 1);
    const inQuarter = (nth: number) =>
      sum(dates, (date) => Number(Math.min(3, Math.floor((4 * date) / launches)) === nth));
    const isSpread = [1, 2, 3].every((nth) => 12 * inQuarter(nth) >= dates.length);
    if (dates.length < FEWEST_DATES || !isSpread || launches - last > QUIET_INTERVALS * interval) return undefined;
    const samples = this.#usable();
    const [from, to] = [samples[0], samples.at(-1)];
    const bytes = sum(pile, ({ size }) => size);
    if (!this.areSteps || !from || !to) return { bytes };
    const launchesPerStep = (to.progress.launches - from.progress.launches) / (to.step - from.step);
    return { bytes, bytesPerStep: Math.round((bytes * launchesPerStep) / (last - first + interval)) };
  }

  /** Steps may each bring a batch that was loaded beforehand, but layers do not also wait for the GPU. */
  #usable(): readonly Sample[] {
    const areLayers =
      this.#isUsual(({ novelSteps }) => novelSteps) && !this.#isUsual(({ progress }) => progress.catchUps);
    return areLayers || this.#samples.length < FEWEST_SAMPLES ? [] : this.#samples;
  }

  /** Whether a count rose in most of the later steps. */
  #isUsual(countOf: (sample: Sample) => number): boolean {
    const [middle, last] = [this.#samples[this.#samples.length >> 1], this.#samples.at(-1)];
    return (
      middle !== undefined && last !== undefined && 2 * (countOf(last) - countOf(middle)) >= last.step - middle.step
    );
  }

  /** `held` is by sample. */
  #growthOf(held: readonly number[]): Growth | undefined {
    const quarter = (nth: number) => held.slice((nth * held.length) >> 2, ((nth + 1) * held.length) >> 2);
    const [second, third, last] = [quarter(1), quarter(2), quarter(3)];
    const [floor, least] = [Math.min(...third), Math.min(...last)];
    if (!(Math.min(...second) < floor && floor < least && Math.max(...second) < least)) return undefined;
    const from = held.length >> 2;
    const rise = ((held.at(-1) ?? 0) - (held[from] ?? 0)) / (held.length - 1 - from);
    const bytes = Math.min(held.at(-1) ?? 0, Math.round(rise * held.length));
    return this.areSteps ? { bytes, bytesPerStep: Math.round(rise / this.#stride) } : { bytes };
  }
}

/** Whether Python code other than the line's own asked for the memory. */
function isInPythonLibrary(stacks: Stacks, { account: { site } }: HoldingLine): boolean {
  const innermost = stacks.stack(site).find(({ module }) => module === null);
  return innermost !== undefined && (innermost.file !== stacks.location(site)?.file || !stacks.isUsers(site));
}
