/**
 * Finds the site groups whose number of calls varies between equal runs. compare/compare-counts.ts compares those by their
 * results instead. The first reason that fits applies.
 *
 * Whatever the counts are:
 *
 * 1. `poll`: it asks whether work is done.
 * 2. `query`: it only asks, and some run counted such calls instead of logging them.
 * 3. `binding`: a library sets its current context, device or capture mode.
 * 4. `pool`: it makes or destroys something that is pooled. That is a library's events, and its pinned memory if any run
 *    polls events. The program's own events and pinned memory qualify only where every run has the group, the counts
 *    differ, and some poll of several events found one busy. The segments of PyTorch's allocator qualify if it polls
 *    for the end of a block's use on other streams, and every run has the blocks to compare instead.
 * 5. `drop`: it frees an allocator's block, which falls to the garbage collector or to whichever thread lets go last.
 * 6. `autotuning`: it depends on a library's timing of kernels, as autotuning.ts decides.
 *
 * Only where the counts differ:
 *
 * 7. `polling loop`: they are equal without the calls made between a not-ready poll and the next.
 * 8. `thread set-up`: each worker makes as many, and the same work was spread over more or fewer workers.
 */
import { allEqual, sum } from '../../base/collections.js';
import { isAllocatorSite } from '../../trace/allocator.js';
import type { SiteGroup } from '../match/site-groups.js';
import type { Survey } from '../survey/survey.js';
import { Autotuning } from './autotuning.js';

export type VarianceReason =
  'query' | 'poll' | 'binding' | 'pool' | 'drop' | 'polling loop' | 'thread set-up' | 'autotuning';

export class CountVariance {
  /** Functions whose successful calls some run counted rather than logged. */
  private readonly counted: ReadonlySet<string>;
  private readonly autotuning: Autotuning;
  private readonly pollsEvents: boolean;
  /** Some poll found events busy, as a pool does before it grows. */
  private readonly findsEventsBusy: boolean;
  private readonly defersReuse: boolean;

  constructor(
    private readonly surveys: readonly Survey[],
    private readonly groups: readonly SiteGroup[],
  ) {
    const counts = surveys.flatMap(({ process }) => process.counts.filter(({ byProgram }) => byProgram > 0));
    this.counted = new Set(counts.map(({ fn }) => fn.name));
    this.autotuning = new Autotuning(surveys);
    const polls = surveys.flatMap(({ callSites }) => callSites.filter(({ fn }) => fn.name === 'cuEventQuery'));
    this.pollsEvents = polls.length > 0;
    this.findsEventsBusy = polls.some(({ foundBusy, pollsSeveral }) => foundBusy && pollsSeveral);
    this.defersReuse = surveys.every(
      ({ process, callSites }) =>
        callSites.some(({ fn }) => fn.traits.carves) &&
        callSites.some(({ isPoll, first }) => isPoll && isAllocatorSite(process, first.site)),
    );
  }

  reasonFor(group: SiteGroup): VarianceReason | undefined {
    const variance = this.inherentReason(group);
    if (variance || group.hasEqualCounts) return variance;
    const outsideLoops = group.callSites.map((own) => sum(own, ({ count, whilePolling }) => count - whilePolling));
    if (allEqual(outsideLoops)) return 'polling loop';
    return this.isThreadSetUp(group) ? 'thread set-up' : undefined;
  }

  private inherentReason(group: SiteGroup): VarianceReason | undefined {
    const { name, traits, sample, byLibrary } = group;
    if (sample.isPoll) return 'poll';
    if (traits.query && this.counted.has(name)) return 'query';
    if (traits.setsThreadState && byLibrary) return 'binding';
    if (this.fillsPool(group) || this.growsAllocator(group)) return 'pool';
    if (traits.carves && !traits.allocates) return 'drop';
    return this.autotuning.affects(group) ? 'autotuning' : undefined;
  }

  /** A pool grows whenever all that it holds is still in use. */
  private fillsPool({ traits, byLibrary, hasEqualCounts, counts }: SiteGroup): boolean {
    const { lifetime } = traits;
    if (lifetime !== 'event' && lifetime !== 'pinned') return false;
    if (byLibrary) return lifetime === 'event' || this.pollsEvents;
    return this.findsEventsBusy && !hasEqualCounts && !counts.includes(0);
  }

  /** A block that record_stream holds back is free again sooner in some runs than in others. */
  private growsAllocator({ traits, callSites }: SiteGroup): boolean {
    if (!this.defersReuse || !traits.managesMemory) return false;
    return this.surveys.every(({ process }, run) =>
      callSites[run]?.every(({ first }) => isAllocatorSite(process, first.site)),
    );
  }

  /** Whether each worker does this alike, and the runs merely spread the same work over more or fewer workers. */
  private isThreadSetUp({ callsByThread, counts }: SiteGroup): boolean {
    if (counts.includes(0) || !allEqual(callsByThread.flat().map(({ calls }) => calls))) return false;
    return callsByThread.every((own, run) => {
      const workers = new Set(own.map(({ role }) => role.id));
      const isWholePool = own.every(({ role }) => role.libraryOnly || role.pool.every((id) => workers.has(id)));
      // The main thread always has something else to do.
      const isSharedWork = (other: SiteGroup) =>
        other.hasEqualCounts &&
        !other.traits.query &&
        other.callsByThread[run]?.some(({ role }) => workers.has(role.id) && !role.main);
      return isWholePool && (own.every(({ role }) => role.main) || this.groups.some(isSharedWork));
    });
  }
}
