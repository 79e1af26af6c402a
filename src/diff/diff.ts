import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { combineResults } from '../replay/check.js';
import { type CheckSettings, ProcessCheck } from '../replay/check-process.js';
import { CallDescriber } from '../replay/describe.js';
import { type Finding, SCHEMA_VERSION } from '../replay/report-types.js';
import type { Trace } from '../trace/process.js';
import { type Both, both, type Entry, opposite, type Side, sides } from './changes.js';
import { distinct, sum } from './collections.js';
import { type Conclusion, conclude } from './conclusion.js';
import { environmentDifferences, sameKernelModule } from './environment.js';
import { findingEntries } from './findings.js';
import { areRelated } from './kinship.js';
import { diffProcess, type ProcessDiff, type ProcessDiffOptions } from './process-diff.js';
import type { DiffResult, SideSummary } from './report-types.js';
import { lineUp, type Member, type Run, runsOf, surveysOf } from './runs.js';
import { Selection } from './selection.js';
import type { Survey } from './survey.js';

export interface DiffOptions extends CheckSettings {
  /** Kinds of difference, and functions, in which `*` and `?` are wildcards. */
  readonly only?: readonly string[];
  readonly ignore?: readonly string[];
  /** From 0 to 1. */
  readonly onProgress?: (fraction: number) => void;
}

type Runs = Both<readonly Run[]>;

const CALLS_BETWEEN_REPORTS = 1 << 16;
/** The share of the work that surveying is. */
const SURVEYING = 0.2;
const LONGEST_COMMAND = 80;

const NOTHING: Conclusion = { differences: [], divergence: [], remarks: [], ignored: 0, noise: 0 };

/** Compares what two runs did. A trace that holds several recordings of one command gives its side several runs. */
export async function diff(a: Trace, b: Trace, options: DiffOptions = {}): Promise<DiffResult> {
  const { only, ignore, onProgress, ...settings } = options;
  const selection = new Selection(only, ignore);
  const runs = { a: runsOf(a), b: runsOf(b) };
  const firsts = both((side) => surveysOf(runs[side][0]));
  const related = areRelated(firsts.a, firsts.b);
  const comparable = related && sides.every((side) => firsts[side].length > 0);
  const { ignored, noise, ...found } = comparable
    ? await compareRuns(runs, selection, settings, onProgress)
    : { ...NOTHING, differences: related ? [] : [unrelated(firsts)] };

  const processes = both((side) => runs[side].flatMap(surveysOf).map(({ process }) => process));
  const summaries = both((side) => summarise(runs[side]));
  const complete = sides.every(
    (side) => summaries[side].losses.length === 0 && runs[side].every(({ members }) => members.length > 0),
  );
  return {
    schemaVersion: SCHEMA_VERSION,
    summary: { ...summaries, complete, related, sameKernelModule: sameKernelModule(processes), ignored, noise },
    environment: comparable && selection.showsEnvironment ? environmentDifferences(processes) : [],
    ...found,
  };
}

async function compareRuns(
  runs: Runs,
  selection: Selection,
  settings: CheckSettings,
  onProgress: DiffOptions['onProgress'],
): Promise<Conclusion> {
  const surveys = [...runs.a, ...runs.b].flatMap(surveysOf);
  const advance = progressOver(surveys, onProgress);
  for (const survey of surveys) {
    while (survey.read(CALLS_BETWEEN_REPORTS)) advance(survey, survey.progress * SURVEYING);
  }
  const options: ProcessDiffOptions = {
    selection,
    settings,
    onProgress: (survey, fraction) => advance(survey, SURVEYING + fraction * (1 - SURVEYING)),
  };
  const diffs: ProcessDiff[] = [];
  const lone: Entry[] = [];
  for (const lineup of lineUp(runs)) {
    const [[a, ...repeatsOfA], [b, ...repeatsOfB]] = [lineup.a, lineup.b];
    if (a && b) diffs.push(diffProcess({ a: [a, ...repeatsOfA], b: [b, ...repeatsOfB] }, options));
    else lone.push(...sides.flatMap((side) => loneProcess(lineup[side], side, runs)));
    await setImmediate();
  }
  const findings = findingEntries(findingsOf(runs, diffs, settings), diffs, settings.stallThresholdMs);
  return conclude(diffs, [...findings, ...lone], selection);
}

function progressOver(surveys: readonly Survey[], onProgress: DiffOptions['onProgress']) {
  const total = sum(surveys, ({ process }) => process.size) || 1;
  const done = new Map<Survey, number>();
  return (survey: Survey, fraction: number): void => {
    done.set(survey, fraction * survey.process.size);
    onProgress?.(sum(done.values(), Number) / total);
  };
}

/** By run. Comparing a process has checked it. */
function findingsOf(runs: Runs, diffs: readonly ProcessDiff[], settings: CheckSettings): Both<(readonly Finding[])[]> {
  const checks = new Map(diffs.flatMap((each) => [...each.checks]));
  const checkOf = ({ survey, trace }: Member) =>
    checks.get(survey) ?? new ProcessCheck(trace, survey.process, settings).finish();
  return both((side) => runs[side].map(({ members }) => combineResults(members.map(checkOf), settings).findings));
}

/** A process that the other side lacks counts if every run of its own side has it, and the other side lost nothing. */
function loneProcess(members: readonly Member[], side: Side, runs: Runs): Entry[] {
  const survey = members[0]?.survey;
  if (!survey || members.length < runs[side].length || summarise(runs[opposite(side)]).losses.length > 0) return [];
  const first = survey.sources[0]?.first;
  const call = first ? new CallDescriber(survey.process).describe(first) : null;
  const message = `a process that uses CUDA, "${commandOf(survey)}", is only in ${side.toUpperCase()}`;
  return [{ key: message, kind: 'calls', function: '', message, count: 1, a: null, b: null, [side]: call }];
}

function unrelated(surveys: Both<readonly Survey[]>): Conclusion['differences'][number] {
  const { a, b } = both((side) => surveys[side].slice(0, 1).map(commandOf).join());
  const message = `these are unrelated programs, "${a}" and "${b}": they share too few kernels and call sites to compare`;
  return { kind: 'calls', function: '', message, count: 1, a: null, b: null };
}

function commandOf({ process: { info } }: Survey): string {
  const [program = info.executable, ...args] = info.command;
  return [basename(program), ...args].join(' ').slice(0, LONGEST_COMMAND);
}

function summarise(runs: readonly Run[]): SideSummary {
  const surveys = surveysOf(runs[0]);
  const losses = runs.flatMap(({ trace }) => trace.processes.flatMap((process) => process.losses));
  return {
    runs: runs.length,
    processes: surveys.length,
    calls: sum(surveys, ({ calls }) => calls),
    losses: distinct(losses.map(({ reason }) => reason)),
  };
}
