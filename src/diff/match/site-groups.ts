/**
 * Matches the call sites of several runs. Addresses and lines move, and the same call can come from another stack, as lazy
 * initialisation and garbage collection do. So call sites are split into groups only where the counts of all runs agree:
 *
 * 1. Call sites start in one group for each CUDA function and kernel.
 * 2. A group is split by the names of the user's functions on the stack. But if one part gains calls while another loses
 *    some, the calls may have moved, and all parts with unequal counts stay together.
 * 3. A group is split by line, if the nth line has the same count in every run. Lines are numbered by their first call
 *    where one deterministic thread makes all the calls, and otherwise by their position in the source.
 */
import type { Traits } from '../../api/traits.js';
import { allEqual, groupBy, sum } from '../../base/collections.js';
import { hashText } from '../hash.js';
import type { CallSite } from '../survey/call-site.js';
import type { CallPath } from '../survey/callers.js';
import type { Survey } from '../survey/survey.js';
import { type ThreadRole, workPaths } from '../survey/threads.js';

/** A call site, and the run that it is of. */
interface SiteInRun {
  readonly run: number;
  readonly callSite: CallSite;
  readonly path: CallPath;
  /** The one thread that makes the calls, if it is deterministic. */
  readonly thread: number | undefined;
}

export interface ThreadCalls {
  readonly role: ThreadRole;
  readonly calls: number;
}

/** The call sites, of one function and one kernel, that correspond to each other across the runs. */
export class SiteGroup {
  /** All three by run. */
  readonly callSites: readonly (readonly CallSite[])[];
  readonly counts: readonly number[];
  readonly callsByThread: readonly (readonly ThreadCalls[])[];
  readonly sample: CallSite;
  readonly byLibrary: boolean;
  /** The same for groups that differ in nothing but their lines. */
  readonly functionHash: number;
  readonly nameHash: number;

  constructor(
    readonly id: number,
    sites: readonly [SiteInRun, ...SiteInRun[]],
    roles: readonly ReadonlyMap<number, ThreadRole>[],
  ) {
    this.callSites = roles.map((_, run) => callSitesIn(sites, run));
    this.counts = countsOf(sites, roles.length);
    this.callsByThread = roles.map((own, run) => countByThread(callSitesIn(sites, run), own));
    this.sample = sites[0].callSite;
    this.byLibrary = sites.some(({ callSite }) => callSite.caller.byLibrary);
    this.nameHash = hashText(this.name);
    const functions = sites.map(({ path }) => path.functions);
    this.functionHash = hashText(`${this.name} ${allEqual(functions) ? functions[0] : ''}`);
  }

  get name(): string {
    return this.sample.fn.name;
  }

  get traits(): Traits {
    return this.sample.fn.traits;
  }

  get hasEqualCounts(): boolean {
    return allEqual(this.counts);
  }
}

type Sites = [SiteInRun, ...SiteInRun[]];

/** `roles` are by run. `wanted` leaves out the calls that are not to be compared. */
export function groupCallSites(
  surveys: readonly Survey[],
  roles: readonly ReadonlyMap<number, ThreadRole>[],
  wanted: (callSite: CallSite) => boolean,
): SiteGroup[] {
  const runs = surveys.length;
  const sites = surveys
    .flatMap((survey, run) => sitesOf(survey, run, roles[run] ?? new Map()))
    .filter(({ callSite }) => wanted(callSite));
  return groupBy(sites, ({ callSite }) => `${callSite.fn.name} ${callSite.kernel}`)
    .flatMap((sites) => splitByFunctions(sites, runs))
    .flatMap((sites) => splitByLines(sites, runs))
    .map((sites, id) => new SiteGroup(id, sites, roles));
}

function sitesOf(survey: Survey, run: number, roles: ReadonlyMap<number, ThreadRole>): SiteInRun[] {
  return [...workPaths(survey, roles)].map(([callSite, path]) => {
    const { id } = callSite.first.thread;
    return {
      run,
      callSite,
      path,
      thread: callSite.callsByThread.size === 1 && roles.get(id)?.deterministic ? id : undefined,
    };
  });
}

function countByThread(callSites: readonly CallSite[], roles: ReadonlyMap<number, ThreadRole>): ThreadCalls[] {
  const tally = callSites.flatMap(({ callsByThread }) => [...callsByThread]);
  return groupBy(tally, ([thread]) => thread).flatMap((own) => {
    const role = roles.get(own[0][0]);
    return role ? [{ role, calls: sum(own, ([, { count }]) => count) }] : [];
  });
}

function callSitesIn(sites: readonly SiteInRun[], run: number): CallSite[] {
  return sites.filter((site) => site.run === run).map(({ callSite }) => callSite);
}

function countsOf(sites: readonly SiteInRun[], runs: number): number[] {
  return Array.from({ length: runs }, (_, run) => sum(callSitesIn(sites, run), ({ count }) => count));
}

function splitByFunctions(sites: Sites, runs: number): Sites[] {
  const parts = groupBy(sites, ({ path }) => path.functions).map((sites) => ({
    sites,
    counts: countsOf(sites, runs),
  }));
  const uneven = parts.filter(({ counts }) => !allEqual(counts));
  const trends = (run: number) => uneven.map(({ counts }) => Math.sign((counts[run] ?? 0) - (counts[0] ?? 0)));
  const moved = Array.from({ length: runs }, (_, run) => trends(run)).some(
    (signs) => signs.includes(1) && signs.includes(-1),
  );
  const together = new Set(moved ? uneven.flatMap(({ sites }) => sites) : []);
  return groupBy(sites, (site) => together.has(site) || site.path.functions);
}

function splitByLines(sites: Sites, runs: number): Sites[] {
  const byRun = groupBy(sites, ({ run }) => run);
  const linesByRun = byRun.map((sites) => groupBy(sites, ({ path }) => path.lines));
  // One thread comes to its lines in the same order in every run. Failing that, edits keep the order of lines; but a
  // compiler lays code out as it likes, so offsets compare only within one build.
  if (!byRun.every((sites) => sites[0].thread !== undefined && allEqual(sites.map(({ thread }) => thread)))) {
    for (const lines of linesByRun) lines.sort(([a], [b]) => compareLines(a.path, b.path));
    const isSameCode = allEqual(linesByRun.map((lines) => lines.map(([{ path }]) => path.lines).join(' ')));
    if (!isSameCode && sites.some(({ path }) => path.frames.some(({ isOffset }) => isOffset))) return [sites];
  }
  const profiles = linesByRun.map((lines) => lines.map((line) => sum(line, ({ callSite }) => callSite.count)).join());
  if (linesByRun.length < runs || !allEqual(profiles)) return [sites];
  const ranks = new Map(linesByRun.flatMap((lines) => lines.flatMap((line, rank) => line.map((one) => [one, rank]))));
  return groupBy(sites, (site) => ranks.get(site));
}

function compareLines({ frames: a }: CallPath, { frames: b }: CallPath): number {
  const at = a.findIndex(({ line }, depth) => line !== b[depth]?.line);
  return at < 0 ? a.length - b.length : (a[at]?.line ?? 0) - (b[at]?.line ?? 0);
}
