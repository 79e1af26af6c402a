/** Which calls are made more or less often by chance. */
import { traitsOf } from '../../api/traits.js';
import { allEqual, groupBy, sum } from '../../base/collections.js';
import type { Place } from '../match/site-groups.js';
import type { Survey } from '../survey/survey.js';
import { Tuning } from './autotuning.js';

/** Why the number of a place's calls is chance. Only their results are compared. */
export type Slack = 'query' | 'poll' | 'binding' | 'pool' | 'polling loop' | 'thread set-up' | 'autotuning';

export class Leeway {
  /** Functions whose successful calls some run counted rather than logged. */
  private readonly counted: ReadonlySet<string>;
  private readonly tuning: Tuning;
  private readonly pollsEvents: boolean;
  /** Some poll found events busy, as a pool does before it grows. */
  private readonly findsEventsBusy: boolean;
  /** A library's own threads make streams, as they need them. */
  private readonly lendsStreams: boolean;

  constructor(
    surveys: readonly Survey[],
    private readonly places: readonly Place[],
  ) {
    const counts = surveys.flatMap(({ process }) => process.counts.filter(({ byProgram }) => byProgram > 0));
    this.counted = new Set(counts.map(({ fn }) => fn.name));
    this.tuning = new Tuning(surveys);
    const polls = surveys.flatMap(({ sources }) => sources.filter(({ fn }) => fn.name === 'cuEventQuery'));
    this.pollsEvents = polls.length > 0;
    this.findsEventsBusy = polls.some(({ waited, roams }) => waited && roams);
    this.lendsStreams = places.some(
      ({ name, visitors }) => traitsOf(name).lifetime === 'stream' && visitors.flat().some(({ role }) => role.hidden),
    );
  }

  slackOf(place: Place): Slack | undefined {
    const slack = this.slackByNature(place);
    if (slack || place.steady) return slack;
    const outsideLoops = place.sources.map((own) => sum(own, ({ count, whilePolling }) => count - whilePolling));
    if (allEqual(outsideLoops)) return 'polling loop';
    return this.isThreadSetUp(place) ? 'thread set-up' : this.slackOfRelease(place);
  }

  private slackByNature(place: Place): Slack | undefined {
    const { name, sample, byLibrary, visitors } = place;
    if (sample.isPoll) return 'poll';
    if (traitsOf(name).query && this.counted.has(name)) return 'query';
    if (traitsOf(name).setsThreadState && (byLibrary || visitors.flat().some(({ role }) => role.pooled)))
      return 'binding';
    if (this.fillsPool(place)) return 'pool';
    return this.tuning.sways(place) ? 'autotuning' : undefined;
  }

  /** A pool grows whenever all that it holds is still in use. */
  private fillsPool({ name, byLibrary, steady, counts }: Place): boolean {
    const { lifetime } = traitsOf(name);
    if (lifetime === 'stream') return byLibrary && this.lendsStreams;
    if (byLibrary) return lifetime === 'event' || (lifetime === 'pinned' && this.pollsEvents);
    return lifetime !== undefined && this.findsEventsBusy && !steady && !counts.includes(0);
  }

  /** A library synchronises before it releases something, and so as often as it has things to release. */
  private slackOfRelease({ name, byLibrary, counts, sample }: Place): Slack | undefined {
    if (!byLibrary || traitsOf(name).category !== 'wait') return undefined;
    const releases = this.places.filter(
      (other) => traitsOf(other.name).releases && other.sample.caller.location === sample.caller.location,
    );
    const explaining = groupBy(releases, (other) => other.name).find((alike) =>
      allEqual(counts.map((count, run) => count - sum(alike, (other) => other.counts[run] ?? 0))),
    );
    return explaining && this.slackByNature(explaining[0]);
  }

  /** Whether each worker does this alike, and the runs merely spread the same work over more or fewer workers. */
  private isThreadSetUp({ visitors, counts }: Place): boolean {
    if (counts.includes(0) || !allEqual(visitors.flat().map(({ calls }) => calls))) return false;
    return visitors.every((own, run) => {
      const workers = new Set(own.map(({ role }) => role.id));
      const isWholePool = own.every(({ role }) => role.hidden || role.pool.every((id) => workers.has(id)));
      // The main thread always has something else to do.
      const isSharedWork = (other: Place) =>
        other.steady &&
        !traitsOf(other.name).query &&
        other.visitors[run]?.some(({ role }) => workers.has(role.id) && !role.main);
      return isWholePool && (own.every(({ role }) => role.main) || this.places.some(isSharedWork));
    });
  }
}
