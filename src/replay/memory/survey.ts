/**
 * Replays a process once more to say who holds memory at some call, and which lines grow. Rules ask for that only once
 * they have something to explain, so a healthy run does not pay for it.
 *
 * A line grows if what it holds at the start of a step keeps rising: its least in each of the last three quarters of the
 * steps is above that of the quarter before, and all of the last is above all of the second. Where no steps are found,
 * the times at which the host caught up with the GPU stand in for them.
 *
 * A run that ends within its first pass has its layers taken for steps, and activations rise from layer to layer. But a
 * layer brings weights that nothing has used yet, where a step comes back to the same ones.
 */
import type { Stacks } from '../../symbols/frame.js';
import { stacksOf } from '../../symbols/stacks.js';
import { type Call, isKept, type Mark } from '../../trace/call.js';
import type { ProcessTrace } from '../../trace/process.js';
import type { Allocation, ModelView, Resource, Step } from '../model/view.js';
import { type Observer, Replay } from '../replay.js';
import { stepFinderOf } from '../steps/finder.js';
import { isMarkedBy, isWork } from '../steps/markers.js';
import type { StepMarker } from '../steps/types.js';
import { holdingsUsedBy } from './holdings.js';
import { type Balance, MemoryLedger } from './ledger.js';
import { type HoldingLine, linesOf } from './lines.js';

const MOST_SAMPLES = 32;
const FEWEST_SAMPLES = 4;

export interface Growth {
  /** Absent where the process has no steps. */
  readonly bytesPerStep?: number;
}

export interface SurveyedLine extends HoldingLine {
  readonly growth: Growth | undefined;
}

/** The state at the start of a step. */
interface Sample {
  readonly step: number;
  readonly balances: readonly Balance[];
  readonly catchUps: number;
  /** The steps so far that were the first to use something older than them all. */
  readonly novelSteps: number;
}

export class MemorySurvey implements Observer {
  readonly model: ModelView;
  readonly ledger = new MemoryLedger(() => this.model);
  /** The latest call that was entered. */
  call: Call | undefined = undefined;
  readonly #replay: Replay;
  readonly #stacks: Stacks;
  readonly #marker: StepMarker | undefined;
  readonly #lastUses = new WeakMap<Allocation, number>();
  #samples: Sample[] = [];
  #stride = 1;
  #steps = 0;
  #novelSteps = 0;
  #isNovel = false;
  #firstStepIndex = 0;
  #catchUps = 0;

  constructor(process: ProcessTrace, finder = stepFinderOf(process)) {
    this.#marker = finder.steps()?.marker;
    this.#stacks = stacksOf(process);
    this.#replay = new Replay(process, { observer: this });
    this.model = this.#replay.model;
  }

  /** Goes on until the call with this index is entered, and has what it allocates. It never goes back. */
  advanceTo(index: number): this {
    const replay = this.#replay;
    while ((this.call?.index ?? -1) < index && replay.next());
    const { call } = this;
    if (call?.result === 0 && call.fn.traits.category === 'memory' && !call.fn.domain.forwards)
      replay.returnUntil(call.end, call.parent);
    return this;
  }

  /** The largest first. */
  lines(): SurveyedLine[] {
    const samples = this.#areLayers() || this.#samples.length < FEWEST_SAMPLES ? [] : this.#samples;
    const history = samples.map(
      ({ balances }) => new Map(linesOf(this.#stacks, balances).map(({ key, bytes }) => [key, bytes])),
    );
    return linesOf(this.#stacks, this.ledger.statement().balances).map((line) => ({
      ...line,
      growth: this.#growthOf(history.map((bytes) => bytes.get(line.key) ?? 0)),
    }));
  }

  /** The index of the latest launch or copy that was given a holding of this survey's model; -1 if none was. */
  lastUseOf(holding: Allocation): number {
    return this.#lastUses.get(holding) ?? -1;
  }

  entered(step: Step): void {
    const { call } = step;
    this.call = call;
    const { catchUps } = this.model.order.progress;
    if (!isKept(call) && (this.#marker ? isMarkedBy(this.#marker, call) : catchUps > this.#catchUps)) this.#beginStep();
    this.#catchUps = catchUps;
    this.ledger.entered(step);
    if (!isWork(call)) return;
    for (const holding of holdingsUsedBy(this.model, call)) {
      const latest = Math.max(holding.created?.index ?? 0, this.lastUseOf(holding));
      this.#isNovel ||= latest < this.#firstStepIndex;
      this.#lastUses.set(holding, call.index);
    }
  }

  returned(step: Step): void {
    this.ledger.returned(step);
  }

  ended(resource: Resource): void {
    this.ledger.ended(resource);
  }

  marked(mark: Mark): void {
    const isInWindow = mark.start >= (this.#replay.process.window?.from ?? 0);
    if (isInWindow && this.#marker && isMarkedBy(this.#marker, mark)) this.#beginStep();
  }

  #beginStep(): void {
    const step = this.#steps++;
    if (step === 0) this.#firstStepIndex = this.call?.index ?? 0;
    if (this.#isNovel) this.#novelSteps++;
    this.#isNovel = false;
    if (step % this.#stride !== 0) return;
    const { balances } = this.ledger.statement();
    this.#samples.push({ step, balances, catchUps: this.model.order.progress.catchUps, novelSteps: this.#novelSteps });
    if (this.#samples.length <= MOST_SAMPLES) return;
    this.#stride *= 2;
    this.#samples = this.#samples.filter((sample) => sample.step % this.#stride === 0);
  }

  /** Steps may each bring a batch that was loaded beforehand, but layers do not also wait for the GPU. */
  #areLayers(): boolean {
    const [middle, last] = [this.#samples[this.#samples.length >> 1], this.#samples.at(-1)];
    if (!middle || !last) return false;
    const half = (last.step - middle.step) / 2;
    return last.novelSteps - middle.novelSteps >= half && last.catchUps - middle.catchUps < half;
  }

  /** `held` is by sample. */
  #growthOf(held: readonly number[]): Growth | undefined {
    const quarter = (nth: number) => held.slice((nth * held.length) >> 2, ((nth + 1) * held.length) >> 2);
    const [second, third, last] = [quarter(1), quarter(2), quarter(3)];
    const [floor, least] = [Math.min(...third), Math.min(...last)];
    if (!(Math.min(...second) < floor && floor < least && Math.max(...second) < least)) return undefined;
    const from = held.length >> 2;
    const steps = (held.length - 1 - from) * this.#stride;
    return this.#marker ? { bytesPerStep: Math.round(((held.at(-1) ?? 0) - (held[from] ?? 0)) / steps) } : {};
  }
}
