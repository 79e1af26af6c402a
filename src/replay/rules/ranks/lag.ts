/**
 * The ranks that take longer than their peers between the same operations. Only durations are compared, each taken on
 * its rank's own clock, so it does not matter how the hosts' clocks are set.
 */
import { groupBy, least, sum } from '../../../base/collections.js';
import { lineKeyOf } from '../../describe.js';
import {
  LAG_NS,
  LAG_SHARE,
  OWN_WORK_FACTOR,
  SAME_WORK_FACTOR,
  SAME_WORK_LAG_NS,
  STAGE_LAG_NS,
  STAGE_LAG_SHARE,
} from '../stalls/thresholds.js';
import type { Haunt } from './haunts.js';
import type { ChannelPace, Pace } from './pace.js';

/** The most work that is taken to have been queued during a lag, as a multiple of the slow rank's own later wait. */
const MOST_HIDDEN = 2;
/** A wait that is for its own extra work has this share of the launches before it to itself. */
const EXTRA_SHARE = 0.75;
/** A place is named if it accounts for this share of the lag. */
const PLACE_SHARE = 0.1;

export interface Runner extends ChannelPace {
  readonly pace: Pace;
}

export interface Excess {
  readonly haunt: Haunt;
  /** What the slow rank spends there, and how much of that its peer does not. */
  readonly ns: number;
  readonly excessNs: number;
}

/** Times are for each step. */
export interface Lag {
  /** The slowest first. */
  readonly slow: readonly [Runner, ...Runner[]];
  readonly others: readonly Runner[];
  /** The slowest of the others. */
  readonly peer: Runner;
  readonly stepNs: number;
  readonly lagNs: number;
  /** The slow rank's GPU may have had work for some of the lag, or for none of it. This lies halfway. */
  readonly gainNs: number;
  /** Enough of the lag is left even if it had. */
  readonly isSure: boolean;
  readonly places: readonly Excess[];
}

/** A short absence may be sampled on one rank and not on another, but is at the same line or near it. */
function keyOf({ how, place }: Haunt): string {
  return `${how === 'inside'} ${lineKeyOf(place.location)}`;
}

function excessesOf(slow: Runner, peer: Runner, scale: number): (Excess & { readonly isShared: boolean })[] {
  return slow.pace.haunts
    .map((haunt) => {
      const same = peer.pace.haunts.filter((other) => keyOf(other) === keyOf(haunt));
      const ns = haunt.share * slow.ownNs * scale;
      return {
        haunt,
        ns,
        excessNs: ns - sum(same, ({ share }) => share * peer.ownNs * scale),
        isShared: same.length > 0,
      };
    })
    .sort((a, b) => b.excessNs - a.excessNs);
}

/**
 * How long the GPU may have worked during a lag at this place, as a multiple of the rank's later wait. The launches after
 * the lag are taken to fill that wait. It also holds the collective itself, so a few before count for less than their share.
 */
function hiddenFactor({ launches }: Pace, haunt: Haunt | undefined): number {
  if (haunt?.how === 'inside') return 0;
  const share = haunt ? Math.min(1, haunt.queued / Math.max(1, launches)) : 1;
  return Math.min(MOST_HIDDEN, (share / (1 - share)) ** 2);
}

function lagBetween(slow: readonly [Runner, ...Runner[]], others: readonly [Runner, ...Runner[]]): Lag | undefined {
  const [[slowest], [peer]] = [slow, others];
  const periodNs = slowest.ownNs + slowest.waitedNs;
  const stepNs = slowest.pace.stepNs ?? periodNs;
  const scale = stepNs / periodNs;
  const excesses = excessesOf(slowest, peer, scale);
  // A wait for its own GPU that the peer does not make says nothing, unless the peer lacks that work too: the peer's
  // GPU may take as long, unobserved.
  const extra = Math.max(0, slowest.pace.launches - peer.pace.launches);
  const isFair = ({ haunt, isShared }: (typeof excesses)[number]): boolean =>
    haunt.how !== 'inside' || isShared || extra >= EXTRA_SHARE * haunt.queued;
  const lagNs = (slowest.ownNs - peer.ownNs) * scale - sum(excesses, (each) => (isFair(each) ? 0 : each.ns));
  const large = excesses.filter((each) => isFair(each) && each.excessNs >= PLACE_SHARE * lagNs);
  // While one thread is at a sampled line, another may be between two calls for the same reason.
  const sampled = large.filter(({ haunt }) => haunt.how !== 'before');
  const places = sum(sampled, ({ excessNs }) => excessNs) >= lagNs / 2 ? sampled : large;
  const isPlaced = sum(places, ({ excessNs }) => excessNs) >= lagNs / 2;

  const hiddenNs = hiddenFactor(slowest.pace, isPlaced ? places[0]?.haunt : undefined) * slowest.blockedNs * scale;
  const areStages = slowest.pace.isStage || peer.pace.isStage;
  const leastNs = areStages ? Math.max(STAGE_LAG_NS, STAGE_LAG_SHARE * stepNs) : Math.max(LAG_NS, LAG_SHARE * stepNs);
  const isWaitedFor = peer.everWaitedNs * scale >= lagNs / 2;
  const isSure = lagNs - hiddenNs >= leastNs;
  // Hosts that share their cores differ somewhat at the very same work.
  const isOwnWork = isPlaced && places.some(({ ns, excessNs }) => ns >= OWN_WORK_FACTOR * (ns - excessNs));
  const isMarked = isOwnWork || (slowest.ownNs >= SAME_WORK_FACTOR * peer.ownNs && lagNs >= SAME_WORK_LAG_NS);
  const isLag = lagNs >= leastNs && isMarked && isWaitedFor && (isPlaced || (isSure && !areStages));
  const gainNs = Math.max(0, lagNs - hiddenNs / 2);
  return isLag ? { slow, others, peer, stepNs, lagNs, gainNs, isSure, places } : undefined;
}

/** The slow ranks are those above the widest gap in the slower half. */
function lagAmong(runners: readonly Runner[]): Lag | undefined {
  const sorted = runners.toSorted((a, b) => b.ownNs - a.ownNs);
  const counts = Array.from({ length: Math.floor(sorted.length / 2) }, (_, at) => at + 1);
  const count = least(counts, (at) => (sorted[at]?.ownNs ?? 0) - (sorted[at - 1]?.ownNs ?? 0)) ?? 0;
  const [[slowest, ...slow], [peer, ...others]] = [sorted.slice(0, count), sorted.slice(count)];
  if (!slowest || !peer) return undefined;
  // Among many ranks whose times merely scatter, no gap holds most of the difference.
  const isApart = 2 * (slow.at(-1) ?? slowest).ownNs >= slowest.ownNs + peer.ownNs;
  return isApart ? lagBetween([slowest, ...slow], [peer, ...others]) : undefined;
}

/** One for each slowest rank, with the others of all its communicators. */
export function lagsAmong(paces: readonly Pace[]): Lag[] {
  const runners = paces.flatMap((pace) => pace.channels.map((channel) => ({ ...channel, pace })));
  const lags = groupBy(runners, ({ key }) => key)
    .flatMap((channel) => lagAmong(channel) ?? [])
    .sort((a, b) => Number(b.isSure) - Number(a.isSure) || b.others.length - a.others.length || b.gainNs - a.gainNs);
  const blamed = new Set<Pace>();
  return groupBy(lags, ({ slow }) => slow[0].pace).flatMap((same) => {
    const [lag] = same;
    if (blamed.has(lag.slow[0].pace)) return [];
    for (const { pace } of lag.slow) blamed.add(pace);
    return { ...lag, others: same.flatMap(({ others }) => others) };
  });
}
