/**
 * The part of `leak` that speaks of an allocator's blocks, and of the pool allocations that a framework uses as such.
 *
 * These are judged at the last launch, since a list of tensors is freed whenever its function returns or Python exits.
 * One line's blocks that are live then are a leak if:
 *
 * 1. They are more than a few scalars, and were made at many different times, up to the last quarter of the run.
 * 2. What the line holds rises from step to step, as the survey has it.
 * 3. Three quarters were never used again. Results that are gathered at the end, weights, a replay buffer and a cache's pages are.
 */
import { groupBy, sum } from '../../base/collections.js';
import { counted, formatBytes } from '../../base/units.js';
import { runsPython } from '../../trace/properties.js';
import { lineKeyOf } from '../describe.js';
import { liveHoldings } from '../memory/holdings.js';
import { unitOf } from '../memory/lines.js';
import { MemorySurvey, type SurveyedLine } from '../memory/survey.js';
import { type Allocation, isAllocation, isBlock, type Resource } from '../model/view.js';
import { growthCure, growthLinks, holderSites, rateOf } from './holders.js';
import { frameworkOf } from './libraries.js';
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
    const piles = this.#pilesOf([...ended, ...liveHoldings(checker.model)]).filter((pile) => this.#isSuspect(pile));
    if (piles.length === 0) return;
    const survey = new MemorySurvey(checker.process).advanceTo(lastLaunch);
    const growing = survey
      .lines()
      .filter(({ growth, holdings: [first] }) => growth && first && servesAsBlock(checker, first));
    survey.advanceTo(Number.POSITIVE_INFINITY);
    const unused = growing.filter(({ holdings }) => !isUsedAgain(survey, holdings));
    const suspects = new Set(piles.map(([first]) => this.#lineOf(siteOf(first))));
    const leaks = unused.filter(({ account }) => suspects.has(this.#lineOf(account.site)));
    // One tensor that is kept can hold a whole computation's, so a framework's lines make one finding.
    const isFrameworks = ({ account }: SurveyedLine) => frameworkOf(checker, account.first) !== undefined;
    for (const same of groupBy(leaks, (line) => isFrameworks(line) || line)) {
      this.#blame(same[0], isFrameworks(same[0]) ? unused.filter(isFrameworks) : same, piles.flat());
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

  /** `lines` are all that grow with `line`. */
  #blame(line: SurveyedLine, lines: readonly SurveyedLine[], piled: readonly Allocation[]): void {
    const { checker } = this;
    const call = line.holdings.find((each) => siteOf(each) === line.account.site)?.created ?? line.account.first;
    const framework = frameworkOf(checker, call);
    const count = sum(lines, (each) => each.count);
    const noun = framework ? (framework === 'PyTorch' ? 'tensor' : 'array') : unitOf(line);
    const [subject, grow] =
      lines.length > 1
        ? [`This line and ${counted(lines.length - 1, 'other')} pile`, 'grow']
        : ['This line piles', 'grows'];
    const keys = new Set(lines.map(({ account }) => this.#lineOf(account.site)));
    checker.report({
      call,
      count: line.count,
      message: `${subject} up ${formatBytes(sum(lines, ({ bytes }) => bytes))} in ${counted(count, noun)}, and ${grow} ${rateOf(lines)}.`,
      hint: growthCure(checker, lines),
      related: growthLinks(checker, lines, line),
      ...(lines.length > 1 && { sites: holderSites(checker, lines) }),
      about: piled.map((each) =>
        isBlock(each) && keys.has(this.#lineOf(siteOf(each))) ? each.segment?.allocation : undefined,
      ),
    });
  }
}

/** Whether a quarter of a pile, which comes the oldest first, was given to work well after it was made. */
function isUsedAgain(survey: MemorySurvey, pile: readonly Allocation[]): boolean {
  const later = (at: number) => (pile[at + (pile.length >> 3)] ?? pile.at(-1))?.created?.index ?? 0;
  return sum(pile.entries(), ([at, each]) => (survey.lastUseOf(each) > later(at) ? 3 * each.size : -each.size)) > 0;
}
