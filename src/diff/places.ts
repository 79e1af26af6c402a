/**
 * Matches the call sites of several runs. Addresses and lines move, and the same call can come from another stack, as
 * lazy initialisation and garbage collection do. So calls are told apart only as finely as all the runs bear out.
 */
import { allEqual, groupBy, sum } from './collections.js';
import { hashText } from './hash.js';
import type { Source, Survey } from './survey.js';

/** A source, and the run that it is of. */
interface Member {
  readonly run: number;
  readonly source: Source;
}

/** Calls of one function and one kernel that stand for each other in all runs. */
export class Place {
  /** Both by run. */
  readonly sources: readonly (readonly Source[])[];
  readonly counts: readonly number[];
  readonly sample: Source;
  readonly byLibrary: boolean;
  /** The same for places that differ in nothing but their lines. */
  readonly family: number;
  readonly nameHash: number;

  constructor(
    readonly id: number,
    members: readonly [Member, ...Member[]],
    runs: number,
  ) {
    this.sources = Array.from({ length: runs }, (_, run) => sourcesIn(members, run));
    this.counts = countsOf(members, runs);
    this.sample = members[0].source;
    this.byLibrary = members.some(({ source }) => source.caller.byLibrary);
    this.nameHash = hashText(this.name);
    const functions = members.map(({ source }) => source.caller.functions);
    this.family = hashText(`${this.name} ${allEqual(functions) ? functions[0] : ''}`);
  }

  get name(): string {
    return this.sample.fn.name;
  }

  /** Every run makes as many calls here. */
  get steady(): boolean {
    return allEqual(this.counts);
  }

  /** How many calls each thread of a run made here. */
  visitors(run: number): Map<number, number> {
    const visitors = new Map<number, number>();
    for (const source of this.sources[run] ?? []) {
      for (const [thread, { count }] of source.visitors) visitors.set(thread, (visitors.get(thread) ?? 0) + count);
    }
    return visitors;
  }
}

type Group = [Member, ...Member[]];

/** `wanted` leaves out the calls that are not to be compared. */
export function matchPlaces(surveys: readonly Survey[], wanted: (source: Source) => boolean): Place[] {
  const runs = surveys.length;
  const members = surveys.flatMap(({ sources }, run) => sources.filter(wanted).map((source) => ({ run, source })));
  return groupBy(members, ({ source }) => `${source.fn.name} ${source.kernel}`)
    .flatMap((group) => splitByFunctions(group, runs))
    .flatMap((group) => splitByLines(group, runs))
    .map((group, id) => new Place(id, group, runs));
}

function sourcesIn(members: readonly Member[], run: number): Source[] {
  return members.filter((member) => member.run === run).map(({ source }) => source);
}

function countsOf(members: readonly Member[], runs: number): number[] {
  return Array.from({ length: runs }, (_, run) => sum(sourcesIn(members, run), ({ count }) => count));
}

/** Where one function makes more calls and another fewer, the calls may have moved, and so stay together. */
function splitByFunctions(group: Group, runs: number): Group[] {
  const parts = groupBy(group, ({ source }) => source.caller.functions).map((members) => ({
    members,
    counts: countsOf(members, runs),
  }));
  const uneven = parts.filter(({ counts }) => !allEqual(counts));
  const trends = (run: number) => uneven.map(({ counts }) => Math.sign((counts[run] ?? 0) - (counts[0] ?? 0)));
  const moved = Array.from({ length: runs }, (_, run) => trends(run)).some(
    (signs) => signs.includes(1) && signs.includes(-1),
  );
  const together = new Set(moved ? uneven.flatMap(({ members }) => members) : []);
  return groupBy(group, (member) => together.has(member) || member.source.caller.functions);
}

/** Edits move lines but keep their order, so the nth line of each run is the same line if all their counts agree. */
function splitByLines(group: Group, runs: number): Group[] {
  const linesByRun = groupBy(group, ({ run }) => run).map((members) =>
    groupBy(members, ({ source }) => source.caller.lines.join()).sort(([a], [b]) => compareLines(a.source, b.source)),
  );
  const profiles = linesByRun.map((lines) => lines.map((line) => sum(line, ({ source }) => source.count)).join());
  if (linesByRun.length < runs || !allEqual(profiles)) return [group];
  const ranks = new Map(linesByRun.flatMap((lines) => lines.flatMap((line, rank) => line.map((one) => [one, rank]))));
  return groupBy(group, (member) => ranks.get(member));
}

function compareLines({ caller: { lines: a } }: Source, { caller: { lines: b } }: Source): number {
  const at = a.findIndex((line, depth) => line !== b[depth]);
  return at < 0 ? a.length - b.length : (a[at] ?? 0) - (b[at] ?? 0);
}
