/**
 * Replays a process once more to say who holds memory at some call, and which lines grow. Rules ask for that only once
 * they have something to explain, so a healthy run does not pay for it.
 */
import { groupBy, sum } from '../../base/collections.js';
import type { Stacks } from '../../symbols/frame.js';
import { stacksOf } from '../../symbols/stacks.js';
import { type Call, isKept, type Mark } from '../../trace/call.js';
import type { ProcessTrace } from '../../trace/process.js';
import { type Allocation, isAllocation, type ModelView, type Resource, type Step } from '../model/view.js';
import { type Observer, Replay } from '../replay.js';
import { StepFinder, stepFinderOf } from '../steps/finder.js';
import { isMarkedBy, isWork } from '../steps/markers.js';
import type { StepMarker } from '../steps/types.js';
import { type Growth, StepSamples } from './growth.js';
import { holdingsUsedBy, liveHoldings, recurring } from './holdings.js';
import { MemoryLedger } from './ledger.js';
import { type HoldingLine, keyOfHolding, linesOf } from './lines.js';
import { RecentLaunches } from './totals.js';

/** A line that has given back old holdings, this many for each that it has, is a queue or a cache that has filled. */
const QUEUE_SHARE = 1 / 16;

export interface SurveyedLine extends HoldingLine {
  readonly growth: Growth | undefined;
  /** Its recurring holdings, the oldest first. They belong to the survey's model. */
  readonly pile: readonly Allocation[];
  /** Those of them that are older than the last whole step. */
  readonly lasting: readonly Allocation[];
}

export class MemorySurvey implements Observer {
  readonly model: ModelView;
  readonly ledger = new MemoryLedger(() => this.model);
  readonly recent = new RecentLaunches();
  /** The latest call that was entered. */
  call: Call | undefined = undefined;
  /** The most that allocators have had reserved, by device. */
  readonly mostReserved: number[] = [];
  readonly #replay: Replay;
  readonly #stacks: Stacks;
  readonly #marker: StepMarker | undefined;
  readonly #samples: StepSamples;
  readonly #lastUses = new WeakMap<Allocation, number>();
  /** By line, the holdings that were given back after more than a step, and a quarter of the run so far. */
  readonly #recycled = new Map<string, number>();
  readonly #launchSites = new Set<number>();
  #latestNewLaunch = 0;
  /** The holdings that were given to work in a capture. */
  readonly #captured = new WeakSet<Allocation>();
  #firstGraphLaunch: number | undefined = undefined;
  #catchUps = 0;

  /** Steps count from `fromNs`. */
  constructor(
    process: ProcessTrace,
    finder = stepFinderOf(process),
    private readonly fromNs = process.window?.from ?? 0,
  ) {
    this.#marker = finder.steps()?.marker;
    this.#stacks = stacksOf(process);
    this.#samples = new StepSamples(this.#stacks, this.ledger, this.#marker !== undefined);
    this.#replay = new Replay(process, { observer: this });
    this.model = this.#replay.model;
  }

  /** Stands at `last`, and takes for steps those of the loop since `first`, which need not be the main one. */
  static between(process: ProcessTrace, first: Call, last: Call): MemorySurvey {
    const [finder, cursor] = [new StepFinder(process), process.cursor()];
    for (let entry = cursor.next(); entry && entry.start <= last.start; entry = cursor.next()) {
      if (entry.start >= first.start) finder.add(entry);
    }
    return new MemorySurvey(process, finder, Math.max(first.start, process.window?.from ?? 0)).advanceTo(last.index);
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
    const { model } = this;
    const keyOf = (holding: Allocation): string => keyOfHolding(this.#stacks, holding);
    const byAge = liveHoldings(model).sort((a, b) => (a.created?.index ?? 0) - (b.created?.index ?? 0));
    const piles = new Map(groupBy(byAge, keyOf).map((pile) => [keyOf(pile[0]), pile]));
    const growthOf = this.#samples.judge();
    return linesOf(this.#stacks, this.ledger.statement().balances).map((line) => {
      const pile = recurring(piles.get(line.key) ?? []);
      const lasting = pile.filter(
        ({ created }) => created && (isKept(created) || this.#samples.isBeforeLastStep(created.index)),
      );
      return { ...line, pile, lasting, growth: this.#growthOf(line, lasting, growthOf(line)) };
    });
  }

  /** Whether a pile came from a loop that only made things, or captured graphs, and the program then turned to something else. */
  isSetUp(pile: readonly Allocation[]): boolean {
    const last = pile.at(-1)?.created?.index ?? 0;
    if (
      (this.#firstGraphLaunch ?? 0) > last &&
      2 * pile.filter((each) => this.#captured.has(each)).length > pile.length
    )
      return true;
    return !this.#samples.comeBack() && this.#latestNewLaunch > last;
  }

  /** The index of the latest launch or copy that was given a holding of this survey's model; -1 if none was. */
  lastUseOf(holding: Allocation): number {
    return this.#lastUses.get(holding) ?? -1;
  }

  entered(step: Step): void {
    const { call, subject } = step;
    const { order, blocks } = this.model;
    const { progress } = order;
    this.call = call;
    const isNewStep = this.#marker ? isMarkedBy(this.#marker, call) : progress.catchUps > this.#catchUps;
    if (isNewStep && !isKept(call) && call.start >= this.fromNs) this.#samples.beginStep(call.index, progress);
    this.#catchUps = progress.catchUps;
    this.ledger.entered(step);
    if (call.fn.traits.carves) {
      if (subject?.ending) this.#noteEnd(subject);
      blocks.reserved.forEach((bytes, device) => {
        this.mostReserved[device] = Math.max(bytes ?? 0, this.mostReserved[device] ?? 0);
      });
    }
    if (!isWork(call)) return;
    if (call.fn.traits.category === 'launch' && !this.#launchSites.has(call.site)) {
      this.#launchSites.add(call.site);
      this.#latestNewLaunch = call.index;
    }
    if (call.fn.name === 'cuGraphLaunch') this.#firstGraphLaunch ??= call.index;
    const holdings = holdingsUsedBy(this.model, call);
    if (call.fn.traits.category === 'launch') this.recent.add(call, holdings);
    for (const holding of holdings) {
      this.#samples.noteUse(holding.created?.index ?? 0, this.lastUseOf(holding));
      this.#lastUses.set(holding, call.index);
      if (this.model.captures.active.size > 0) this.#captured.add(holding);
    }
  }

  returned(step: Step): void {
    this.ledger.returned(step);
  }

  ended(resource: Resource): void {
    this.ledger.ended(resource);
    this.#noteEnd(resource);
  }

  marked(mark: Mark): void {
    if (mark.start >= this.fromNs && this.#marker && isMarkedBy(this.#marker, mark))
      this.#samples.beginStep(this.call?.index ?? 0, this.model.order.progress);
  }

  #growthOf(line: HoldingLine, lasting: readonly Allocation[], bySteps: Growth | undefined): Growth | undefined {
    const { wholeSince, order } = this.model;
    const recycled = this.#recycled.get(line.key) ?? 0;
    if (recycled >= QUEUE_SHARE * line.count) return undefined;
    if (wholeSince === 0) return bySteps;
    // A window's steps show only the end of a rise.
    if (bySteps)
      return {
        ...bySteps,
        bytes: Math.max(
          bySteps.bytes,
          sum(lasting, ({ size }) => size),
        ),
      };
    return recycled > 0 ? undefined : this.#samples.judgeByDates(lasting, order.launches);
  }

  #noteEnd(resource: Resource): void {
    const isOld = 4 * resource.madeAt.launches < 3 * this.model.order.launches;
    if (!isOld || !isAllocation(resource) || !this.#samples.isBeforeLastStep(resource.created?.index ?? 0)) return;
    const key = keyOfHolding(this.#stacks, resource);
    this.#recycled.set(key, (this.#recycled.get(key) ?? 0) + 1);
  }
}
