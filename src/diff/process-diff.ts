/** Compares one process across the runs of both sides. */
import type { CheckSettings, ProcessResult } from '../replay/check-process.js';
import { lineOf } from './callers.js';
import { type Both, both, type Change, type Entry, sideOf, sides } from './changes.js';
import { allEqual, least } from './collections.js';
import { compareCalls } from './compare.js';
import { Digest } from './digest.js';
import { centresOf, divergenceOf } from './divergence.js';
import { endingEntry, endingWords, isUnreached } from './endings.js';
import { Evidence } from './evidence.js';
import { fold, outerName } from './fold.js';
import { noiseTest } from './noise.js';
import { Plan } from './plan.js';
import { remarksOn } from './remarks.js';
import type { DivergenceRow } from './report-types.js';
import type { Member } from './runs.js';
import type { Selection } from './selection.js';
import type { Survey } from './survey.js';
import { Shelf } from './tape.js';
import { type Shift, shiftsOf, timeGained } from './timing.js';
import { entryOf, kindOf } from './wording.js';

/** One process in each run that has it. Calls are shown from the first of each side. */
export type Lineup = Both<readonly [Member, ...Member[]]>;

export interface ProcessDiffOptions {
  readonly selection: Selection;
  readonly settings: CheckSettings;
  readonly onProgress: (survey: Survey, fraction: number) => void;
}

export interface TimedEntry extends Pick<Shift, 'gainNs' | 'proven'> {
  readonly entry: Entry;
}

export interface ProcessDiff {
  readonly entries: readonly Entry[];
  readonly timed: readonly TimedEntry[];
  readonly divergence: readonly DivergenceRow[];
  readonly checks: ReadonlyMap<Survey, ProcessResult>;
  /** As `timeGained` gives it. */
  readonly gained: Both<ReadonlyMap<string, number>>;
  /** By process id, the index from which its calls are past the end of the other side's trace. */
  readonly horizons: ReadonlyMap<string, number>;
  readonly remarks: readonly string[];
  readonly ignored: number;
  readonly noise: number;
}

export function diffProcess(lineup: Lineup, options: ProcessDiffOptions): ProcessDiff {
  const { selection } = options;
  const plan = new Plan([...lineup.a, ...lineup.b].map(({ survey }) => survey));
  const surveys = both((side) => lineup[side][0].survey);
  const processes = both((side) => surveys[side].process);
  const { changes, noise, shifts, checks, gained } = measure(plan, lineup, options);

  const unreached = changes.filter((change) => isUnreached(change, surveys));
  const reached = changes.filter((change) => !isUnreached(change, surveys));
  const namesOf = (change: Change): string[] =>
    sides.flatMap((side) => {
      const source = change[side]?.source;
      return source ? [source.fn.name, outerName(source, processes[side])] : [];
    });
  const admitted = reached.filter((change) => selection.admits(kindOf(change), namesOf(change)));
  const runs = { a: 0, b: lineup.a.length };
  const folded = fold(admitted, processes, runs);
  const first = least(folded, (change) => progressOf(change, surveys));

  const evidence = both((side) => {
    const calls = [
      ...folded.flatMap((change) => change[side]?.index ?? []),
      ...shifts.map((shift) => shift.calls[side]),
    ];
    return new Evidence(plan, surveys[side], lineup[side][0].trace, { calls, centre: first && centresOf(first)[side] });
  });
  const entries = folded
    .sort((x, y) => progressOf(x, surveys) - progressOf(y, surveys))
    .flatMap((change) => entryOf(change, evidence) ?? []);
  return {
    entries: withEnding(entries, lineup, unreached),
    timed: shifts.flatMap((shift) => timedEntryOf(shift, evidence) ?? []),
    divergence: first ? divergenceOf(first, evidence) : [],
    checks,
    gained,
    horizons: horizonsOf(unreached, surveys),
    remarks: remarksOn(plan, runs),
    ignored:
      admitted.length === reached.length ? 0 : Math.max(0, fold(reached, processes, runs).length - folded.length),
    noise,
  };
}

/** All that needs the tapes. */
function measure(plan: Plan, lineup: Lineup, { settings, onProgress }: ProcessDiffOptions) {
  const shelf = new Shelf();
  const digest = ({ survey, trace }: Member) =>
    new Digest(plan, survey, { trace, shelf, settings, onProgress: (fraction) => onProgress(survey, fraction) });
  try {
    const firsts = both((side) => digest(lineup[side][0]));
    const digests = both((side) => [firsts[side], ...lineup[side].slice(1).map(digest)]);
    const all = compareCalls(plan, firsts);
    const isNoise = all.length > 0 ? noiseTest(plan, digests) : () => false;
    const changes = all.filter((change) => !isNoise(change));
    const checks = new Map([...digests.a, ...digests.b].map(({ survey, check }) => [survey, check]));
    const gained = both((side) => timeGained(plan, digests, side));
    return { changes, noise: all.length - changes.length, shifts: shiftsOf(plan, digests), checks, gained };
  } finally {
    shelf.close();
  }
}

function horizonsOf(unreached: readonly Change[], surveys: Both<Survey>): Map<string, number> {
  return new Map(
    sides.flatMap((side) => {
      const first = least(
        unreached.flatMap((change) => change[side]?.index ?? []),
        Number,
      );
      return first === undefined ? [] : [[surveys[side].process.info.id, first]];
    }),
  );
}

/** The runs agree up to their first change, so its index is the least on whichever side one looks. */
function progressOf(change: Change, surveys: Both<Survey>): number {
  const indices = sides.map((side) => change[side]?.index ?? change.instead ?? Number.POSITIVE_INFINITY);
  return Math.min(...indices, surveys[sideOf(change)].calls);
}

/** A call that never returned is told together with the end of its process. */
function withEnding(entries: readonly Entry[], lineup: Lineup, unreached: readonly Change[]): Entry[] {
  const endings = both((side) => lineup[side].map(({ survey }) => endingWords(survey.process.ending)));
  const surveys = both((side) => lineup[side][0].survey);
  const ending = allEqual(endings.a) && allEqual(endings.b) ? endingEntry(surveys, unreached) : undefined;
  const stuckSide = (entry: Entry) => sides.find((side) => entry.kind === 'result' && entry[side]?.result === null);
  if (!entries.some(stuckSide)) return ending ? [...entries, ending] : [...entries];
  return entries.map((entry) => {
    const side = stuckSide(entry);
    return side
      ? { ...entry, message: `${entry.message}; in ${side.toUpperCase()} the process ${endings[side][0]}` }
      : entry;
  });
}

function timedEntryOf(shift: Shift, evidence: Both<Evidence>): TimedEntry | undefined {
  const { kind, predicate, count, gainNs, proven, allLaunches } = shift;
  const [a, b] = sides.map((side) => {
    const exhibit = evidence[side].exhibit(shift.calls[side]);
    return exhibit && evidence[side].report(exhibit.call);
  });
  if (!a || !b) return undefined;
  const message = `${allLaunches ? 'kernel launches' : (b.via ?? b.function)} ${predicate}`;
  const key = [kind, shift.slower, ...(allLaunches ? [] : [b.function, lineOf(b.location)])].join('\n');
  return { entry: { key, kind, function: b.function, message, count, a, b }, gainNs, proven };
}
