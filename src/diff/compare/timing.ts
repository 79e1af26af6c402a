/**
 * Compares how long calls take, for each function and line whose counts do not vary and that every run has. The first of
 * these that fits is reported:
 *
 * 1. If CUDA_LAUNCH_BLOCKING is 1 on one side only, all launches are one `blocking` change.
 * 2. `blocking`: in every run of one side the calls wait for the GPU, and the other side's are far quicker.
 *    A synchronise never qualifies. The time must also be shown to have gone to the GPU's work, and not to other processes.
 * 3. `timing`: the typical duration differs by enough, and Welch's test over the runs agrees. With one run on a side there
 *    is no test, and the change is only a remark.
 *
 * The thresholds are chosen, not derived. With them, no pair of the equal runs in docs/performance.md differs.
 */
import { distinct, groupBy, sum } from '../../base/collections.js';
import { formatNs } from '../../base/units.js';
import { EXPLAINED_SHARE } from '../../replay/rules/stalls/thresholds.js';
import { launchesBlock } from '../../trace/properties.js';
import { Durations } from '../hashing/durations.js';
import type { HashedProcess } from '../hashing/hashed-process.js';
import type { Plan } from '../match/plan.js';
import type { SiteGroup } from '../match/site-groups.js';
import { type Both, both, opposite, type Side, sides } from '../sides.js';
import { type CallSite, outerName } from '../survey/call-site.js';
import { mean, welch } from './statistics.js';

/** A wait counts from this much in all, and from this many times as long as the other side's calls. */
const LEAST_WAIT_NS = 30e6;
const WAIT_FACTOR = 10;
/** Fewer calls from one line may all be slow by chance. */
const MANY_CALLS = 8;
/** The share of a line's calls that must have waited. */
const WAITING_SHARE = 0.5;
/** A wait is confirmed if the other side waits this share of it longer in synchronises and copies... */
const SAVED_SHARE = 0.5;
/** ...after allowing for this side's time in those to vary by this factor. */
const WAIT_VARIATION = 2;

/** The chance of reporting any timing difference between equal sides. */
const SIGNIFICANCE = 0.01;
/** Less than this in all is not worth a report, however significant. */
const LEAST_GAIN_NS = 1e6;
/** How much slower or faster, and what share of the time in all compared calls. A remark has no test behind it. */
const EFFECTS = {
  tested: { factor: 1.2, share: 0.01 },
  remark: { factor: 1.5, share: 0.05 },
  remarkOnFewCalls: { factor: 5, share: 0.05 },
};

/** One function's calls from one line, or all launches. */
interface TimedLine {
  readonly sample: CallSite;
  /** By run. */
  readonly durations: Both<readonly Durations[]>;
}

interface Waiting {
  /** What a side's runs spent waiting in synchronises and copies, on average. */
  readonly waitedNs: number;
  readonly sharesDriver: boolean;
}

export interface TimeChange {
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

export function timeChangesOf(plan: Plan, hashed: Both<readonly HashedProcess[]>): TimeChange[] {
  const runs = [...hashed.a, ...hashed.b];
  const timed = plan.policies.flatMap(({ group, variance }) =>
    !variance && runs.every((run) => run.durations[group.id]) ? group : [],
  );
  const timedLineOf = (groups: readonly [SiteGroup, ...SiteGroup[]]): TimedLine => ({
    sample: groups[0].sample,
    durations: both((side) => hashed[side].map((run) => Durations.of(groups.map(({ id }) => run.durations[id])))),
  });
  const forced = sides.find((side) => hashed[side].every(forcesWaits) && !hashed[opposite(side)].some(forcesWaits));
  const isForced = ({ sample }: SiteGroup) => forced !== undefined && sample.fn.traits.waits === 'launch';
  const lines = groupBy(timed, (group) => isForced(group) || `${group.name} ${group.sample.caller.location}`);
  const totalNs = mean(runs.map(({ durations }) => sum(durations, (each) => each?.totalNs ?? 0)));
  const waiting = both((side) => ({
    waitedNs: mean(hashed[side].map((run) => timeInWaits(plan, run))),
    sharesDriver: hashed[side].some(({ survey }) => survey.sharesDriver),
  }));
  return lines.flatMap((groups) => {
    const line = timedLineOf(groups);
    if (forced && isForced(groups[0])) return forcedLaunches(line, forced);
    return blockingAt(line, waiting) ?? timingAt(line, lines.length, totalNs) ?? [];
  });
}

/** How much longer a side's first run spent than any of the other side's, by function as the user wrote it and by line. */
export function timeGained(plan: Plan, hashed: Both<readonly HashedProcess[]>, side: Side): Map<string, number> {
  const gained = new Map<string, number>();
  const [own] = hashed[side];
  if (!own) return gained;
  const run = plan.surveys.indexOf(own.survey);
  for (const { group, variance } of plan.policies) {
    const spent = ({ durations }: HashedProcess) => durations[group.id]?.totalNs ?? 0;
    const extra = spent(own) - Math.max(...hashed[opposite(side)].map(spent));
    const gain = variance === 'autotuning' ? 0 : extra;
    const callSites = group.callSites[run] ?? [];
    for (const key of distinct(
      callSites.map((callSite) => `${outerName(callSite, own.survey.process)} ${callSite.caller.location}`),
    )) {
      gained.set(key, (gained.get(key) ?? 0) + gain);
    }
  }
  return gained;
}

function forcesWaits({ survey }: HashedProcess): boolean {
  return launchesBlock(survey.process);
}

function timeInWaits({ policies }: Plan, { durations }: HashedProcess): number {
  const waits = policies.filter(({ group }) =>
    ['synchronise', 'transfer'].includes(group.sample.fn.traits.waits ?? ''),
  );
  return sum(waits, ({ group }) => durations[group.id]?.waitedNs ?? 0);
}

function timeChange(kind: TimeChange['kind'], { durations }: TimedLine, slower: Side, predicate: string): TimeChange {
  const totals = both((side) => mean(durations[side].map(({ totalNs }) => totalNs)));
  const calls = both((side) => durations[side][0]?.first ?? 0);
  const count = durations.b[0]?.count ?? 0;
  return { kind, slower, predicate, calls, count, gainNs: Math.abs(totals.b - totals.a), proven: true };
}

function typicalNs(runs: readonly Durations[]): number {
  return 2 ** mean(runs.map((run) => Math.log2(run.typicalNs)));
}

/** At least two significant digits. */
function formatFactor(factor: number): string {
  return factor.toFixed(factor < 10 ? 1 : 0);
}

function typically({ durations }: TimedLine): string {
  const { a, b } = both((side) => formatNs(typicalNs(durations[side])));
  return durations.b[0]?.count === 1 ? `${a} in A and ${b} in B` : `typically ${a} a call in A and ${b} in B`;
}

/** A short kernel adds only microseconds to a launch that waits for it, so this wait is known from its cause. */
function forcedLaunches(line: TimedLine, side: Side): TimeChange {
  const verb = side === 'b' ? 'now block until their kernels end' : 'no longer block';
  const predicate = `${verb}, as CUDA_LAUNCH_BLOCKING is 1 in ${side.toUpperCase()}: ${typically(line)}`;
  return { ...timeChange('blocking', line, side, predicate), allLaunches: true };
}

function blockingAt(line: TimedLine, waiting: Both<Waiting>): TimeChange | undefined {
  const side = sides.find((own) => waitsOnlyIn(own, line, waiting));
  const slow = side && line.durations[side][0];
  if (!side || !slow) return undefined;
  const verb = side === 'b' ? 'now blocks' : 'no longer blocks';
  const { a, b } = both((each) => formatNs(line.durations[each][0]?.totalNs ?? 0));
  const found = timeChange('blocking', line, side, `${verb} while the GPU has work: in all, ${a} in A and ${b} in B`);
  return { ...found, count: slow.waits, calls: { ...found.calls, [side]: slow.worst } };
}

function waitsOnlyIn(side: Side, line: TimedLine, waiting: Both<Waiting>): boolean {
  const { sample, durations } = line;
  // A synchronise waits by definition, for as long as the GPU takes.
  if (sample.fn.traits.waits === 'synchronise') return false;
  return durations[side].every(
    (own) =>
      own.waitedNs >= LEAST_WAIT_NS &&
      own.waits >= WAITING_SHARE * own.count &&
      durations[opposite(side)].every(
        (other) => (WAIT_FACTOR * other.totalNs) / other.count <= own.waitedNs / own.count,
      ) &&
      isForGpu(own, side, line, waiting),
  );
}

/** Any call can also queue for a lock that all processes share, as it does while another starts or exits. */
function isForGpu({ waits, waitedNs }: Durations, side: Side, line: TimedLine, waiting: Both<Waiting>): boolean {
  const waitClass = line.sample.fn.traits.waits;
  const elsewhereNs = both((each) => {
    const hereNs = waitClass === 'transfer' ? mean(line.durations[each].map((run) => run.waitedNs)) : 0;
    return waiting[each].waitedNs - hereNs;
  });
  const otherNs = elsewhereNs[opposite(side)];
  if (otherNs - WAIT_VARIATION * elsewhereNs[side] >= SAVED_SHARE * waitedNs) return true;
  if (waiting[side].sharesDriver) return false;
  // A wait for another thread's work spares that thread nothing. Loads and launches are often slow of themselves.
  const isKnownToWait = waitClass !== undefined && waitClass !== 'load' && waitClass !== 'launch';
  // Every allocation takes that lock, so a busy neighbour slows many in a row.
  const isRepeated = waits >= MANY_CALLS && !line.sample.fn.traits.allocates;
  return isRepeated || (isKnownToWait && otherNs >= EXPLAINED_SHARE * waitedNs);
}

/** The runs are the samples, since the calls of one run are not independent. The level is divided among all lines. */
function timingAt(line: TimedLine, tests: number, totalNs: number): TimeChange | undefined {
  const logs = both((side) => line.durations[side].map((run) => Math.log2(run.typicalNs)));
  const { a, b } = both((side) => typicalNs(line.durations[side]));
  const factor = Math.max(a / b, b / a);
  const predicate = `is ${formatFactor(factor)} times ${b > a ? 'slower' : 'faster'} in B: ${typically(line)}`;
  const found = timeChange('timing', line, b > a ? 'b' : 'a', predicate);
  const testable = logs.a.length > 1 && logs.b.length > 1;
  const least = EFFECTS[testable ? 'tested' : found.count < MANY_CALLS ? 'remarkOnFewCalls' : 'remark'];
  const gainNs = Math.abs(b - a) * found.count;
  if (factor < least.factor || gainNs < Math.max(LEAST_GAIN_NS, least.share * totalNs)) return undefined;
  return !testable || welch(logs.a, logs.b) <= SIGNIFICANCE / tests
    ? { ...found, gainNs, proven: testable }
    : undefined;
}
