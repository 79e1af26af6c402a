/** Compares one process across the runs of both sides. */

import { allEqual, least } from '../base/collections.js';
import type { CheckSettings, ProcessResult } from '../replay/check-process.js';
import { type Both, both, type Change, type Entry, sides } from './compare/changes.js';
import { compareCalls } from './compare/compare.js';
import { endingEntry, endingWords, isUnreached } from './compare/endings.js';
import { type Shift, shiftsOf, timeGained } from './compare/timing.js';
import { centresOf, divergenceOf } from './explain/divergence.js';
import { Evidence } from './explain/evidence.js';
import { fold, outerName } from './explain/fold.js';
import { remarksOn } from './explain/remarks.js';
import { entryOf, isInternal, kindOf } from './explain/wording.js';
import { Shelf } from './hashing/hash-log.js';
import { Digest } from './hashing/hashed-process.js';
import { Plan } from './match/plan.js';
import type { Member } from './match/runs.js';
import type { DivergenceRow } from './report-types.js';
import type { Selection } from './selection.js';
import { lineOf } from './survey/callers.js';
import type { Survey } from './survey/survey.js';
import { noiseTest } from './variance/noise.js';

const CALLS_BETWEEN_REPORTS = 1 << 16;
/** The share of the work that surveying is. */
const SURVEYING = 0.15;

/** One process in each run that has it. Calls are shown from the first of each side. */
export type Lineup = Both<readonly [Member, ...Member[]]>;

export interface ProcessDiffOptions {
  readonly selection: Selection;
  readonly settings: CheckSettings;
  /** How much of the tapes to keep in memory. */
  readonly tapeBytes: number;
  readonly onProgress: (fraction: number) => void;
}

export interface TimedEntry extends Pick<Shift, 'gainNs' | 'proven'> {
  readonly entry: Entry;
}

/** Plain data, which can cross between threads. */
export interface ProcessDiff {
  readonly entries: readonly Entry[];
  readonly timed: readonly TimedEntry[];
  readonly divergence: readonly DivergenceRow[];
  /** In the order of the lineup. */
  readonly checks: Both<readonly ProcessResult[]>;
  /** As `timeGained` gives it. */
  readonly gained: Both<ReadonlyMap<string, number>>;
  /** By process id, the index from which its calls are past the end of the other side's trace. */
  readonly horizons: ReadonlyMap<string, number>;
  readonly remarks: readonly string[];
  readonly ignored: number;
  readonly noise: number;
}

export function diffProcess(lineup: Lineup, options: ProcessDiffOptions): ProcessDiff {
  const all = [...lineup.a, ...lineup.b].map(({ survey }) => survey);
  for (const [run, survey] of all.entries()) {
    while (survey.read(CALLS_BETWEEN_REPORTS)) options.onProgress((SURVEYING * (run + survey.progress)) / all.length);
  }
  const plan = new Plan(all);
  const surveys = both((side) => lineup[side][0].survey);
  const runs = { a: 0, b: lineup.a.length };
  const { changes, shifts, describers, ...measured } = measure(plan, lineup, options);
  const unreached = changes.filter((change) => isUnreached(change, surveys));
  const reached = changes.filter((change) => !isUnreached(change, surveys));
  const { selected, ignored } = select(reached, surveys, runs, options.selection);

  const [first] = selected;
  const evidence = both((side) => {
    const indicesOf = (some: readonly Change[]) => some.flatMap((change) => change[side]?.index ?? []);
    return new Evidence(plan, lineup[side][0], describers[side], {
      shown: [...indicesOf(selected), ...shifts.map(({ calls }) => calls[side])],
      examined: indicesOf(selected.filter(isInternal)),
      centre: first && centresOf(first)[side],
    });
  });
  const entries = selected.flatMap((change) => entryOf(change, evidence) ?? []);
  return {
    ...measured,
    entries: withEnding(entries, lineup, unreached),
    timed: shifts.flatMap((shift) => timedEntryOf(shift, evidence) ?? []),
    divergence: first ? divergenceOf(first, evidence) : [],
    horizons: horizonsOf(unreached, surveys),
    remarks: remarksOn(plan, runs),
    ignored,
  };
}

/** The changes that the user asked for, folded and in order of time. */
function select(changes: readonly Change[], surveys: Both<Survey>, runs: Both<number>, selection: Selection) {
  const processes = both((side) => surveys[side].process);
  const namesOf = (change: Change): string[] =>
    sides.flatMap((side) => {
      const source = change[side]?.source;
      return source ? [source.fn.name, outerName(source, processes[side])] : [];
    });
  const admitted = changes.filter((change) => selection.admits(kindOf(change), namesOf(change)));
  const selected = fold(admitted, processes, runs).sort((x, y) => progressOf(x) - progressOf(y));
  const all = admitted.length === changes.length ? selected : fold(changes, processes, runs);
  return { selected, ignored: Math.max(0, all.length - selected.length) };
}

/** All that needs the tapes. */
function measure(plan: Plan, lineup: Lineup, { settings, tapeBytes, onProgress }: ProcessDiffOptions) {
  const shelf = new Shelf(tapeBytes);
  let digested = 0;
  const digest = ({ survey, trace }: Member): Digest => {
    const before = digested++;
    const report = (fraction: number) =>
      onProgress(SURVEYING + ((1 - SURVEYING) * (before + fraction)) / plan.surveys.length);
    return new Digest(plan, survey, { trace, shelf, settings, onProgress: report });
  };
  try {
    const firsts = both((side) => digest(lineup[side][0]));
    const digests = both((side) => [firsts[side], ...lineup[side].slice(1).map(digest)]);
    const all = compareCalls(plan, firsts);
    const isNoise = all.length > 0 ? noiseTest(plan, digests) : () => false;
    const changes = all.filter((change) => !isNoise(change));
    const checks = both((side) => digests[side].map(({ check }) => check));
    const gained = both((side) => timeGained(plan, digests, side));
    const describers = both((side) => firsts[side].describer);
    return { changes, describers, noise: all.length - changes.length, shifts: shiftsOf(plan, digests), checks, gained };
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
function progressOf(change: Change): number {
  return Math.min(...sides.map((side) => change[side]?.index ?? change.instead ?? Number.POSITIVE_INFINITY));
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
    return exhibit && evidence[side].report(exhibit);
  });
  if (!a || !b) return undefined;
  const message = `${allLaunches ? 'kernel launches' : (b.via ?? b.function)} ${predicate}`;
  const key = [kind, shift.slower, ...(allLaunches ? [] : [b.function, lineOf(b.location)])].join('\n');
  return { entry: { key, kind, function: b.function, message, count, a, b }, gainNs, proven };
}
