/** Which calls wait in one side's runs and not in the other's, and which take longer. */
import { formatNs } from '../api/units.js';
import { type Both, both, opposite, type Side, sides } from './changes.js';
import { groupBy, sum } from './collections.js';
import type { Digest } from './digest.js';
import { Durations } from './durations.js';
import type { Place } from './places.js';
import type { Plan } from './plan.js';
import { mean, welch } from './statistics.js';
import type { Source } from './survey.js';

/** A wait counts from this much in all, and from this many times as long as the other side's calls. */
const LEAST_WAIT_NS = 20e6;
const WAIT_FACTOR = 10;
/** These wait by definition, for as long as the GPU takes. */
const EXPLICIT_WAIT = /Synchronize$/;
/** These do work of their own, or queue for locks that all processes share, so a few slow calls prove nothing. */
const UNEVEN =
  /Alloc$|AllocHost|AllocManaged|AllocPitch|Create|Load|Init|Retain|Release|Reset|CtxDestroy|Get|Set(?!Current)|Register$|Instantiate|Link|Map|Unmap|Ipc/;
const FEWEST_UNEVEN_CALLS = 8;

/** The chance of reporting any timing difference between equal sides. */
const SIGNIFICANCE = 0.01;
const LEAST_RATIO = 1.2;
const LEAST_RATIO_FOR_A_REMARK = 1.5;
const LEAST_GAIN_NS = 1e6;
/** Of the time in all compared calls. */
const LEAST_SHARE = 0.01;
const LEAST_SHARE_FOR_A_REMARK = 0.05;

/** One function's calls from one line, or all launches. */
interface Site {
  readonly sample: Source;
  readonly places: readonly Place[];
  /** By run. */
  readonly durations: Both<readonly Durations[]>;
}

export interface Shift {
  readonly kind: 'blocking' | 'timing';
  /** Follows the function's name. */
  readonly predicate: string;
  /** It is about every launch, and not only those of one line. */
  readonly allLaunches?: true;
  readonly count: number;
  readonly calls: Both<number>;
  readonly sample: Source;
  readonly gainNs: number;
}

export function shiftsOf(plan: Plan, digests: Both<readonly Digest[]>): Shift[] {
  const siteOf = (places: readonly [Place, ...Place[]]): Site => ({
    sample: places[0].sample,
    places,
    durations: both((side) => digests[side].map((run) => Durations.of(places.map(({ id }) => run.durations[id])))),
  });
  const runs = [...digests.a, ...digests.b];
  const timed = plan.treatments.map(({ place }) => place).filter(({ id }) => runs.every((run) => run.durations[id]));
  const [launch, ...launches] = timed.filter(({ sample }) => sample.kernel && /^cuLaunch/.test(sample.fn.name));
  const forced = launch && forcedLaunches(siteOf([launch, ...launches]), digests);
  const apart = new Set(forced ? [launch, ...launches] : []);
  const sites = groupBy(
    timed.filter((place) => !apart.has(place)),
    ({ name, sample }) => `${name} ${sample.caller.location}`,
  ).map(siteOf);
  const totalNs = sum(runs, ({ durations }) => sum(durations, (each) => each?.totalNs ?? 0)) / runs.length;
  const shifts = sites.flatMap((site) => blockingAt(site) ?? timingAt(site, sites.length, totalNs) ?? []);
  return [...(forced ? [forced] : []), ...shifts];
}

function shift(kind: Shift['kind'], { sample, durations }: Site, predicate: string): Shift {
  const totals = both((side) => mean(durations[side].map(({ totalNs }) => totalNs)));
  const calls = both((side) => durations[side][0]?.first ?? 0);
  return { kind, predicate, sample, calls, count: durations.b[0]?.count ?? 0, gainNs: Math.abs(totals.b - totals.a) };
}

function typicalNs(runs: readonly Durations[]): number {
  return 2 ** mean(runs.map((run) => Math.log2(run.typicalNs)));
}

function typically({ durations }: Site): string {
  return `typically ${formatNs(typicalNs(durations.a))} a call in A and ${formatNs(typicalNs(durations.b))} in B`;
}

/** A short kernel adds only microseconds to a launch that waits for it, so this wait is known from its cause. */
function forcedLaunches(site: Site, digests: Both<readonly Digest[]>): Shift | undefined {
  const isForced = ({ survey }: Digest) => survey.process.properties.get('env.CUDA_LAUNCH_BLOCKING')?.trim() === '1';
  const side = sides.find((own) => digests[own].every(isForced) && !digests[opposite(own)].some(isForced));
  if (!side) return undefined;
  const verb = side === 'b' ? 'now block until their kernels end' : 'no longer block';
  const cause = `as CUDA_LAUNCH_BLOCKING is 1 in ${side.toUpperCase()}`;
  return { ...shift('blocking', site, `${verb}, ${cause}: ${typically(site)}`), allLaunches: true };
}

function blockingAt(site: Site): Shift | undefined {
  const side = sides.find((own) => waitsOnlyIn(own, site));
  const [waiting] = side ? site.durations[side] : [];
  if (!side || !waiting) return undefined;
  const verb = side === 'b' ? 'now blocks' : 'no longer blocks';
  const [other] = site.durations[opposite(side)];
  const spent = both((each) => formatNs((each === side ? waiting : other)?.totalNs ?? 0));
  const found = shift('blocking', site, `${verb} while the GPU has work: ${spent.a} in all in A, and ${spent.b} in B`);
  return { ...found, count: waiting.waits, calls: { ...found.calls, [side]: waiting.worst } };
}

function waitsOnlyIn(side: Side, { sample, places, durations }: Site): boolean {
  const { name } = sample.fn;
  if (EXPLICIT_WAIT.test(name)) return false;
  // A kernel's first launch loads it.
  const excused = sample.kernel ? places.length : 0;
  const fewest = UNEVEN.test(name) ? FEWEST_UNEVEN_CALLS : excused + 1;
  return durations[side].every(
    ({ count, waits, waitedNs }) =>
      waitedNs >= LEAST_WAIT_NS &&
      waits >= Math.max(fewest, count / 2) &&
      durations[opposite(side)].every((other) => (WAIT_FACTOR * other.totalNs) / other.count <= waitedNs / count),
  );
}

/** With one run on a side there is no test, and a larger effect is asked for. */
function timingAt(site: Site, tests: number, totalNs: number): Shift | undefined {
  const { durations } = site;
  const logs = both((side) => durations[side].map((run) => Math.log2(run.typicalNs)));
  const testable = logs.a.length > 1 && logs.b.length > 1;
  const ratio = 2 ** (mean(logs.b) - mean(logs.a));
  const factor = Math.max(ratio, 1 / ratio);
  const found = shift(
    'timing',
    site,
    `is ${factor.toFixed(1)} times ${ratio > 1 ? 'slower' : 'faster'} in B: ${typically(site)}`,
  );
  const gainNs = Math.abs(typicalNs(durations.b) - typicalNs(durations.a)) * found.count;
  if (factor < (testable ? LEAST_RATIO : LEAST_RATIO_FOR_A_REMARK)) return undefined;
  if (gainNs < Math.max(LEAST_GAIN_NS, totalNs * (testable ? LEAST_SHARE : LEAST_SHARE_FOR_A_REMARK))) return undefined;
  return !testable || welch(logs.a, logs.b) <= SIGNIFICANCE / tests ? { ...found, gainNs } : undefined;
}
