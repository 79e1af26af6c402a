/** Adds up, by source line, where a rank spends the time that it does not wait for others. */
import { groupBy, sum } from '../../../base/collections.js';
import { type CallDescriber, lineKeyOf } from '../../describe.js';
import type { Site } from '../../report-types.js';
import { LAG_VISITS } from '../stalls/thresholds.js';

const MOST_HAUNTS = 12;
/** Of the rank's own time. */
const LEAST_SHARE = 0.02;

/** Seen there by a sample; long outside CUDA before the call there; long inside it; or in and between short calls. */
const manners = ['sampled', 'before', 'inside', 'calling'] as const;
export type Manner = (typeof manners)[number];

export interface Haunt {
  readonly place: Pick<Site, 'process' | 'location' | 'node' | 'stack'>;
  readonly how: Manner;
  /** Of the rank's own time. */
  readonly share: number;
  /** In how many stretches it was there. */
  readonly count: number;
  /** How many launches the GPU had been given since the last wait, and may have gone on with: a mean. */
  readonly queued: number;
}

class Visits {
  ns = 0;
  count = 0;
  /** The sum of launches queued, times time. */
  queuedNs = 0;
  /** The same for the present stretch. */
  openNs = 0;
  openQueuedNs = 0;

  constructor(
    readonly site: number,
    readonly how: Manner,
  ) {}
}

export class HauntLog {
  private readonly visits = new Map<number, Visits>();
  private open: Visits[] = [];

  add(site: number, how: Manner, ns: number, queued: number): void {
    if (ns <= 0) return;
    const key = site * manners.length + manners.indexOf(how);
    let visits = this.visits.get(key);
    if (!visits) {
      visits = new Visits(site, how);
      this.visits.set(key, visits);
    }
    if (visits.openNs === 0) this.open.push(visits);
    visits.openNs += ns;
    visits.openQueuedNs += ns * queued;
  }

  endStretch(counts: boolean): void {
    for (const visits of this.open) {
      if (counts) {
        visits.ns += visits.openNs;
        visits.queuedNs += visits.openQueuedNs;
        visits.count++;
      }
      visits.openNs = 0;
      visits.openQueuedNs = 0;
    }
    this.open = [];
  }

  /** The largest first. */
  list(describer: CallDescriber, ownNs: number): Haunt[] {
    const recurring = [...this.visits.values()].filter(({ count }) => count >= LAG_VISITS).sort((a, b) => b.ns - a.ns);
    return groupBy(recurring, ({ site, how }) => how + lineKeyOf(describer.stacks.location(site)))
      .map((same) => ({ same, ns: sum(same, ({ ns }) => ns) }))
      .filter(({ ns }) => ns >= LEAST_SHARE * ownNs)
      .sort((a, b) => b.ns - a.ns)
      .slice(0, MOST_HAUNTS)
      .map(({ same, ns }) => ({
        place: describer.placeOf(same[0].site),
        how: same[0].how,
        share: Math.min(1, ns / ownNs),
        count: same[0].count,
        queued: sum(same, ({ queuedNs }) => queuedNs) / ns,
      }));
  }
}
