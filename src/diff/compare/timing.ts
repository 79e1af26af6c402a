/** Which calls wait in one side's runs and not in the other's, and which take longer. */

import { distinct, groupBy, sum } from '../../base/collections.js';
import { formatNs } from '../../base/units.js';
import { launchesBlock } from '../../trace/properties.js';
import { outerName } from '../explain/fold.js';
import { Durations } from '../hashing/durations.js';
import type { Digest } from '../hashing/hashed-process.js';
import type { Plan } from '../match/plan.js';
import type { Place } from '../match/site-groups.js';
import type { Source } from '../survey/survey.js';
import { type Both, both, opposite, type Side, sides } from './changes.js';
import { mean, welch } from './statistics.js';

/** A wait counts from this much in all, and from this many times as long as the other side's calls. */
const LEAST_WAIT_NS = 30e6;
const WAIT_FACTOR = 10;
/** So many slow calls from one line are no accident. */
const HABIT = 8;
/** Between equal runs, a library's call can lose this share of the run, or this much, to the machine and to its threads. */
const JITTER_SHARE = 0.02;
const MOST_JITTER_NS = 500e6;

/** The chance of reporting any timing difference between equal sides. */
const SIGNIFICANCE = 0.01;
const LEAST_GAIN_NS = 1e6;
/** How much slower or faster, and what share of the time in all compared calls. A remark has no test behind it. */
const EFFECTS = {
  tested: { factor: 1.2, share: 0.01 },
  remark: { factor: 1.5, share: 0.05 },
  remarkOnFewCalls: { factor: 5, share: 0.05 },
};

/** One function's calls from one line, or all launches. */
interface Site {
  readonly sample: Source;
  /** By run. */
  readonly durations: Both<readonly Durations[]>;
}

export interface Shift {
  readonly kind: 'blocking' | 'timing';
  /** The side on which the calls take longer. */
  readonly slower: Side;
  /** Follows the function's name. */
  readonly predicate: string;
  /** It is about every launch, and not only those of one line. */
  readonly allLaunches?: true;
  readonly count: number;
  /** The indices of the calls to show. */
  readonly calls: Both<number>;
  /** How much time is at stake. */
  readonly gainNs: number;
  /** False for timing that could not be tested, for want of runs. */
  readonly proven: boolean;
}

export function shiftsOf(plan: Plan, digests: Both<readonly Digest[]>): Shift[] {
  const runs = [...digests.a, ...digests.b];
  const timed = plan.treatments.flatMap(({ place, slack }) =>
    !slack && runs.every((run) => run.durations[place.id]) ? place : [],
  );
  const siteOf = (places: readonly [Place, ...Place[]]): Site => ({
    sample: places[0].sample,
    durations: both((side) => digests[side].map((run) => Durations.of(places.map(({ id }) => run.durations[id])))),
  });
  const forced = sides.find((side) => digests[side].every(forcesWaits) && !digests[opposite(side)].some(forcesWaits));
  const isForced = ({ sample }: Place) => forced !== undefined && sample.fn.traits.waits === 'launch';
  const sites = groupBy(timed, (place) => isForced(place) || `${place.name} ${place.sample.caller.location}`);
  const totalNs = mean(runs.map(({ durations }) => sum(durations, (each) => each?.totalNs ?? 0)));
  const waitedNs = both((side) => mean(digests[side].map((run) => timeInWaits(plan, run))));
  return sites.flatMap((places) => {
    const site = siteOf(places);
    if (forced && isForced(places[0])) return forcedLaunches(site, forced);
    const blocking = blockingAt(site, waitedNs);
    if (blocking && blocking.gainNs >= jitterAt(places[0], plan)) return blocking;
    return timingAt(site, sites.length, totalNs) ?? [];
  });
}

/** How much longer a side's first run spent than any of the other side's, by function as the user wrote it and by line. */
export function timeGained(plan: Plan, digests: Both<readonly Digest[]>, side: Side): Map<string, number> {
  const gained = new Map<string, number>();
  const [own] = digests[side];
  if (!own) return gained;
  const run = plan.surveys.indexOf(own.survey);
  for (const { place, slack } of plan.treatments) {
    const spent = ({ durations }: Digest) => durations[place.id]?.totalNs ?? 0;
    const extra = spent(own) - Math.max(...digests[opposite(side)].map(spent));
    const gain = slack === 'autotuning' || Math.abs(extra) < jitterAt(place, plan) ? 0 : extra;
    const sources = place.sources[run] ?? [];
    for (const key of distinct(
      sources.map((source) => `${outerName(source, own.survey.process)} ${source.caller.location}`),
    )) {
      gained.set(key, (gained.get(key) ?? 0) + gain);
    }
  }
  return gained;
}

function jitterAt({ byLibrary, counts }: Place, { surveys }: Plan): number {
  if (!byLibrary || counts.includes(0)) return 0;
  return Math.min(MOST_JITTER_NS, JITTER_SHARE * Math.max(...surveys.map(({ spanNs }) => spanNs)));
}

function forcesWaits({ survey }: Digest): boolean {
  return launchesBlock(survey.process);
}

function timeInWaits({ treatments }: Plan, { durations }: Digest): number {
  const waits = treatments.filter(({ place }) =>
    ['synchronise', 'transfer'].includes(place.sample.fn.traits.waits ?? ''),
  );
  return sum(waits, ({ place }) => durations[place.id]?.waitedNs ?? 0);
}

function shift(kind: Shift['kind'], { durations }: Site, slower: Side, predicate: string): Shift {
  const totals = both((side) => mean(durations[side].map(({ totalNs }) => totalNs)));
  const calls = both((side) => durations[side][0]?.first ?? 0);
  const count = durations.b[0]?.count ?? 0;
  return { kind, slower, predicate, calls, count, gainNs: Math.abs(totals.b - totals.a), proven: true };
}

function typicalNs(runs: readonly Durations[]): number {
  return 2 ** mean(runs.map((run) => Math.log2(run.typicalNs)));
}

function typically({ durations }: Site): string {
  const { a, b } = both((side) => formatNs(typicalNs(durations[side])));
  return durations.b[0]?.count === 1 ? `${a} in A and ${b} in B` : `typically ${a} a call in A and ${b} in B`;
}

/** A short kernel adds only microseconds to a launch that waits for it, so this wait is known from its cause. */
function forcedLaunches(site: Site, side: Side): Shift {
  const verb = side === 'b' ? 'now block until their kernels end' : 'no longer block';
  const predicate = `${verb}, as CUDA_LAUNCH_BLOCKING is 1 in ${side.toUpperCase()}: ${typically(site)}`;
  return { ...shift('blocking', site, side, predicate), allLaunches: true };
}

/** `waitedNs` is what each side spent waiting in synchronises and copies. */
function blockingAt(site: Site, waitedNs: Both<number>): Shift | undefined {
  const side = sides.find((own) => waitsOnlyIn(own, site, waitedNs[opposite(own)] - 2 * waitedNs[own]));
  const waiting = side && site.durations[side][0];
  if (!side || !waiting) return undefined;
  const verb = side === 'b' ? 'now blocks' : 'no longer blocks';
  const { a, b } = both((each) => formatNs(site.durations[each][0]?.totalNs ?? 0));
  const found = shift('blocking', site, side, `${verb} while the GPU has work: in all, ${a} in A and ${b} in B`);
  return { ...found, count: waiting.waits, calls: { ...found.calls, [side]: waiting.worst } };
}

function waitsOnlyIn(side: Side, { sample: { fn }, durations }: Site, sparedNs: number): boolean {
  const waitClass = fn.traits.waits;
  // A synchronise waits by definition, for as long as the GPU takes.
  if (waitClass === 'synchronise') return false;
  // Some calls also load code, or queue for locks that all processes share. If they waited for the GPU, later calls were spared that.
  const isQuick = fn.params.some(({ type, out }) => type === 'stream' && !out);
  const needsProof = waitClass === 'load' || waitClass === 'launch' || (!waitClass && !isQuick);
  return durations[side].every(
    ({ count, waits, waitedNs }) =>
      waitedNs >= LEAST_WAIT_NS &&
      waits >= count / 2 &&
      (!needsProof || waits >= HABIT || sparedNs >= waitedNs / 2) &&
      durations[opposite(side)].every((other) => (WAIT_FACTOR * other.totalNs) / other.count <= waitedNs / count),
  );
}

/** The runs are the samples, since the calls of one run share its luck. The level is divided among all sites. */
function timingAt(site: Site, tests: number, totalNs: number): Shift | undefined {
  const logs = both((side) => site.durations[side].map((run) => Math.log2(run.typicalNs)));
  const { a, b } = both((side) => typicalNs(site.durations[side]));
  const factor = Math.max(a / b, b / a);
  const predicate = `is ${factor.toFixed(factor < 10 ? 1 : 0)} times ${b > a ? 'slower' : 'faster'} in B: ${typically(site)}`;
  const found = shift('timing', site, b > a ? 'b' : 'a', predicate);
  const testable = logs.a.length > 1 && logs.b.length > 1;
  const least = EFFECTS[testable ? 'tested' : found.count < HABIT ? 'remarkOnFewCalls' : 'remark'];
  const gainNs = Math.abs(b - a) * found.count;
  if (factor < least.factor || gainNs < Math.max(LEAST_GAIN_NS, least.share * totalNs)) return undefined;
  return !testable || welch(logs.a, logs.b) <= SIGNIFICANCE / tests
    ? { ...found, gainNs, proven: testable }
    : undefined;
}
