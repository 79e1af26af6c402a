/**
 * The part of `leak` that speaks of an allocator's blocks, and of the pool allocations that a framework uses as such.
 *
 * These are judged at the last launch, since a list of tensors is freed whenever its function returns or Python exits.
 * One line's blocks that are live then are a leak if:
 *
 * 1. They are more than a few scalars, and were made at many different times, up to the last quarter of the run.
 * 2. What the line holds rises from step to step, as the survey has it.
 * 3. Most were not used again after the last was made. Results that are gathered at the end, weights and a cache's pages are.
 */
import { groupBy, least, sum } from '../../base/collections.js';
import { counted, formatBytes } from '../../base/units.js';
import type { Call } from '../../trace/call.js';
import { runsPython } from '../../trace/properties.js';
import { lineKeyOf } from '../describe.js';
import { unitOf } from '../memory/lines.js';
import { MemorySurvey, type SurveyedLine } from '../memory/survey.js';
import { type Allocation, isAllocation, isBlock, type ModelView, type Resource } from '../model/view.js';
import { frameworkOf } from './libraries.js';
import { rateOf } from './out-of-memory.js';
import type { Checker } from './rule.js';

const FEWEST_TIMES = 16;
/** A pile counts from either size: of what is added each time, or in all. */
const LEAST_BYTES_EACH = 64 << 10;
const LEAST_BYTES = 32 << 20;

type Pile = readonly [Allocation, ...Allocation[]];

function siteOf({ created }: Allocation): number {
  return created?.site ?? 0;
}

/** Whether the resource is this file's to judge. */
export function servesAsBlock(checker: Checker, resource: Resource): resource is Allocation {
  if (!isAllocation(resource) || resource.uncertain || !resource.created) return false;
  if (isBlock(resource)) return true;
  return (
    resource.kind === 'pool' && runsPython(checker.process) && frameworkOf(checker, resource.created) !== undefined
  );
}

function liveOf({ blocks, memory }: ModelView): Allocation[] {
  return [...blocks.live(), ...memory.live()];
}

export class PiledBlocks {
  /** Those that were live at the latest launch, and have ended since. */
  #endedSince: Allocation[] = [];
  #launches = 0;

  constructor(private readonly checker: Checker) {}

  ended(resource: Resource): void {
    const { launches } = this.checker.model.order;
    if (launches !== this.#launches) this.#endedSince.length = 0;
    this.#launches = launches;
    if (resource.madeAt.launches < launches && isAllocation(resource)) this.#endedSince.push(resource);
  }

  /** `lastLaunch` is its index. */
  report(lastLaunch: number): void {
    const { checker } = this;
    const { launches } = checker.model.order;
    const ended = launches === this.#launches ? this.#endedSince : [];
    const piles = this.#pilesOf([...ended, ...liveOf(checker.model)]).filter((pile) => this.#isSuspect(pile));
    if (piles.length === 0) return;
    const survey = new MemorySurvey(checker.process).advanceTo(lastLaunch);
    const lines = survey.lines();
    // The survey has a model of its own, and so other objects.
    const twins = new Map(this.#pilesOf(liveOf(survey.model)).map((pile) => [this.#lineOf(siteOf(pile[0])), pile]));
    survey.advanceTo(Number.POSITIVE_INFINITY);
    for (const pile of piles) {
      const key = this.#lineOf(siteOf(pile[0]));
      const line = lines.find(({ account, growth }) => growth && this.#lineOf(account.site) === key);
      if (line && !isUsedAfterwards(survey, twins.get(key) ?? [])) this.#blame(pile, line);
    }
  }

  #lineOf(site: number): string {
    return lineKeyOf(this.checker.describer.stacks.location(site));
  }

  #pilesOf(allocations: readonly Allocation[]): Pile[] {
    const bySite = groupBy(allocations, siteOf).filter(([first]) => servesAsBlock(this.checker, first));
    return groupBy(bySite, ([first]) => this.#lineOf(siteOf(first))).map((sites) => sites.flat() as [Allocation]);
  }

  /** What can be told without a survey. */
  #isSuspect(pile: Pile): boolean {
    const { checker } = this;
    const times = new Set(pile.map(({ madeAt }) => madeAt.launches));
    const bytes = sum(pile, ({ size }) => size);
    if (times.size < FEWEST_TIMES || bytes < Math.min(LEAST_BYTES, LEAST_BYTES_EACH * times.size)) return false;
    const isExplained = (each: Allocation) => checker.isBlamed(checker.describer.stacks.location(siteOf(each)) ?? each);
    return [...times].some((time) => 4 * time >= 3 * checker.model.order.launches) && !pile.some(isExplained);
  }

  #blame(pile: Pile, line: SurveyedLine): void {
    const { checker } = this;
    const own = pile.filter((each) => siteOf(each) === line.account.site);
    const call = least(own, ({ created }) => created?.index ?? 0)?.created ?? line.account.first;
    const framework = frameworkOf(checker, call);
    const what = framework
      ? counted(line.count, framework === 'PyTorch' ? 'tensor' : 'array')
      : counted(line.count, unitOf(line));
    checker.report({
      call,
      count: line.count,
      message: `This line piles up ${formatBytes(line.bytes)} in ${what}, and grows ${rateOf(line)}.`,
      hint: cureOf(checker, call, new Set(pile.map(siteOf)).size > 1),
      about: pile.map((each) => (isBlock(each) ? each.segment?.allocation : undefined)),
    });
  }
}

function isUsedAfterwards(survey: MemorySurvey, pile: readonly Allocation[]): boolean {
  const last = pile.reduce((index, { created }) => Math.max(index, created?.index ?? 0), 0);
  return sum(pile, (each) => (survey.lastUseOf(each) > last ? each.size : -each.size)) > 0;
}

/** A line that leaves blocks from several stacks is a whole computation, whose result holds on to its steps. */
function cureOf(checker: Checker, call: Call, isComputation: boolean): string {
  const framework = frameworkOf(checker, call);
  if (!framework) return 'Give each back to its pool after its last use, or take one outside the loop and reuse it.';
  const graph = framework === 'PyTorch' && isComputation;
  return `Look for a list, a dictionary or a running total that keeps these, or a view of one. Keep only the latest few, or a copy on the host.${graph ? ' A loss that is kept without .item() or .detach() keeps its whole autograd graph.' : ''}`;
}
