/**
 * Matches the call sites of several runs. Addresses and lines move, and the same call can come from another stack, as
 * lazy initialisation and garbage collection do. So calls are told apart only as finely as all the runs bear out.
 */

import { allEqual, groupBy, sum } from '../../base/collections.js';
import { hashText } from '../hash.js';
import type { Path } from '../survey/callers.js';
import type { Source, Survey } from '../survey/survey.js';
import { type Role, workPaths } from '../survey/threads.js';

/** A source, and the run that it is of. */
interface Member {
  readonly run: number;
  readonly source: Source;
  readonly path: Path;
  /** The one thread that makes the calls, if it is orderly. */
  readonly thread: number | undefined;
}

export interface Visitor {
  readonly role: Role;
  readonly calls: number;
}

/** Calls of one function and one kernel that stand for each other in all runs. */
export class Place {
  /** All three by run. */
  readonly sources: readonly (readonly Source[])[];
  readonly counts: readonly number[];
  readonly visitors: readonly (readonly Visitor[])[];
  readonly sample: Source;
  readonly byLibrary: boolean;
  /** The same for places that differ in nothing but their lines. */
  readonly family: number;
  readonly nameHash: number;

  constructor(
    readonly id: number,
    members: readonly [Member, ...Member[]],
    roles: readonly ReadonlyMap<number, Role>[],
  ) {
    this.sources = roles.map((_, run) => sourcesIn(members, run));
    this.counts = countsOf(members, roles.length);
    this.visitors = roles.map((own, run) => visitorsOf(sourcesIn(members, run), own));
    this.sample = members[0].source;
    this.byLibrary = members.some(({ source }) => source.caller.byLibrary);
    this.nameHash = hashText(this.name);
    const functions = members.map(({ path }) => path.functions);
    this.family = hashText(`${this.name} ${allEqual(functions) ? functions[0] : ''}`);
  }

  get name(): string {
    return this.sample.fn.name;
  }

  /** Every run makes as many calls here. */
  get steady(): boolean {
    return allEqual(this.counts);
  }
}

type Group = [Member, ...Member[]];

/** `roles` are by run. `wanted` leaves out the calls that are not to be compared. */
export function matchPlaces(
  surveys: readonly Survey[],
  roles: readonly ReadonlyMap<number, Role>[],
  wanted: (source: Source) => boolean,
): Place[] {
  const runs = surveys.length;
  const members = surveys
    .flatMap((survey, run) => membersOf(survey, run, roles[run] ?? new Map()))
    .filter(({ source }) => wanted(source));
  return groupBy(members, ({ source }) => `${source.fn.name} ${source.kernel}`)
    .flatMap((group) => splitByFunctions(group, runs))
    .flatMap((group) => splitByLines(group, runs))
    .map((group, id) => new Place(id, group, roles));
}

function membersOf(survey: Survey, run: number, roles: ReadonlyMap<number, Role>): Member[] {
  return [...workPaths(survey, roles)].map(([source, path]) => {
    const { id } = source.first.thread;
    return { run, source, path, thread: source.visitors.size === 1 && roles.get(id)?.orderly ? id : undefined };
  });
}

function visitorsOf(sources: readonly Source[], roles: ReadonlyMap<number, Role>): Visitor[] {
  const visits = sources.flatMap(({ visitors }) => [...visitors]);
  return groupBy(visits, ([thread]) => thread).flatMap((own) => {
    const role = roles.get(own[0][0]);
    return role ? [{ role, calls: sum(own, ([, { count }]) => count) }] : [];
  });
}

function sourcesIn(members: readonly Member[], run: number): Source[] {
  return members.filter((member) => member.run === run).map(({ source }) => source);
}

function countsOf(members: readonly Member[], runs: number): number[] {
  return Array.from({ length: runs }, (_, run) => sum(sourcesIn(members, run), ({ count }) => count));
}

/** Where one function makes more calls and another fewer, the calls may have moved, and so stay together. */
function splitByFunctions(group: Group, runs: number): Group[] {
  const parts = groupBy(group, ({ path }) => path.functions).map((members) => ({
    members,
    counts: countsOf(members, runs),
  }));
  const uneven = parts.filter(({ counts }) => !allEqual(counts));
  const trends = (run: number) => uneven.map(({ counts }) => Math.sign((counts[run] ?? 0) - (counts[0] ?? 0)));
  const moved = Array.from({ length: runs }, (_, run) => trends(run)).some(
    (signs) => signs.includes(1) && signs.includes(-1),
  );
  const together = new Set(moved ? uneven.flatMap(({ members }) => members) : []);
  return groupBy(group, (member) => together.has(member) || member.path.functions);
}

/** The nth line of each run is the same line if all their counts agree. */
function splitByLines(group: Group, runs: number): Group[] {
  const byRun = groupBy(group, ({ run }) => run);
  const linesByRun = byRun.map((members) => groupBy(members, ({ path }) => path.lines));
  // One thread comes to its lines in the same order in every run. Failing that, edits keep the order of lines; but a
  // compiler lays code out as it likes, so offsets compare only within one build.
  if (!byRun.every((members) => members[0].thread !== undefined && allEqual(members.map(({ thread }) => thread)))) {
    for (const lines of linesByRun) lines.sort(([a], [b]) => compareLines(a.path, b.path));
    const isSameCode = allEqual(linesByRun.map((lines) => lines.map(([{ path }]) => path.lines).join(' ')));
    if (!isSameCode && group.some(({ path }) => path.stops.some(({ isOffset }) => isOffset))) return [group];
  }
  const profiles = linesByRun.map((lines) => lines.map((line) => sum(line, ({ source }) => source.count)).join());
  if (linesByRun.length < runs || !allEqual(profiles)) return [group];
  const ranks = new Map(linesByRun.flatMap((lines) => lines.flatMap((line, rank) => line.map((one) => [one, rank]))));
  return groupBy(group, (member) => ranks.get(member));
}

function compareLines({ stops: a }: Path, { stops: b }: Path): number {
  const at = a.findIndex(({ line }, depth) => line !== b[depth]?.line);
  return at < 0 ? a.length - b.length : (a[at]?.line ?? 0) - (b[at]?.line ?? 0);
}
