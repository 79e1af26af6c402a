import { basename } from 'node:path';
import { distinct, obtain, sum } from '../base/collections.js';
import { combineResults } from '../replay/check.js';
import { type CheckSettings, ProcessCheck, type ProcessResult } from '../replay/check-process.js';
import { CallDescriber } from '../replay/describe.js';
import { SCHEMA_VERSION } from '../replay/report-types.js';
import type { Trace } from '../trace/process.js';
import { type Both, both, type Entry, opposite, type Side, sides } from './compare/changes.js';
import { environmentDifferences, sameKernelModule } from './compare/environment.js';
import { findingEntries } from './compare/findings.js';
import { type Conclusion, conclude } from './explain/conclusion.js';
import { areRelated } from './match/match-processes.js';
import { lineUp, type Member, type Run, runsOf, surveysOf } from './match/runs.js';
import type { Lineup, ProcessDiff } from './process-diff.js';
import type { DiffResult, SideSummary } from './report-types.js';
import { diffProcesses } from './schedule.js';
import { Selection } from './selection.js';
import type { Survey } from './survey/survey.js';

export interface DiffOptions extends CheckSettings {
  /** Kinds of difference, and functions, in which `*` and `?` are wildcards. */
  readonly only?: readonly string[];
  readonly ignore?: readonly string[];
  /** From 0 to 1. */
  readonly onProgress?: (fraction: number) => void;
}

type Runs = Both<readonly Run[]>;

/** Comparing a process also checks it. */
type Checks = ReadonlyMap<Member, ProcessResult>;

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
  const { conclusion, checks } = comparable
    ? await compareRuns(runs, selection, settings, onProgress)
    : { conclusion: { ...NOTHING, differences: related ? [] : [unrelated(firsts)] }, checks: undefined };

  const { ignored, noise, ...found } = conclusion;
  const processes = both((side) => runs[side].flatMap(surveysOf).map(({ process }) => process));
  const summaries = both((side) => summarise(runs[side], checks));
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
) {
  const lineups = lineUp(runs);
  const paired = lineups.filter(isPaired);
  const diffs = await diffProcesses(paired, selection, settings, onProgress);
  const checks = checksOf(paired, diffs);
  const checkOf = (member: Member): ProcessResult =>
    obtain(checks, member, () => new ProcessCheck(member.trace, member.survey.process, settings).finish());
  const findings = both((side) =>
    runs[side].map(({ members }) => combineResults(members.map(checkOf), settings).findings),
  );

  const unpaired = lineups.filter((lineup) => !isPaired(lineup));
  const lone = sides.flatMap((side) => {
    // It counts if every run of its own side has it, and the other side cannot have lost it.
    if (summarise(runs[opposite(side)], checks).losses.length > 0) return [];
    return unpaired.flatMap(({ [side]: members }) =>
      members[0] && members.length === runs[side].length ? loneProcess(members[0], side) : [],
    );
  });
  const others = [...findingEntries(findings, diffs, settings.stallThresholdMs), ...lone];
  return { conclusion: conclude(diffs, others, selection), checks };
}

function isPaired(lineup: Both<readonly Member[]>): lineup is Lineup {
  return lineup.a.length > 0 && lineup.b.length > 0;
}

function checksOf(lineups: readonly Lineup[], diffs: readonly ProcessDiff[]): Map<Member, ProcessResult> {
  const checks = new Map<Member, ProcessResult>();
  for (const [position, lineup] of lineups.entries()) {
    for (const side of sides) {
      for (const [run, member] of lineup[side].entries()) {
        const check = diffs[position]?.checks[side][run];
        if (check) checks.set(member, check);
      }
    }
  }
  return checks;
}

function loneProcess({ survey }: Member, side: Side): Entry {
  const first = survey.sources[0]?.first;
  const call = first ? new CallDescriber(survey.process).describe(first) : null;
  const message = `a process that uses CUDA, "${commandOf(survey)}", is only in ${side.toUpperCase()}`;
  return { key: message, kind: 'calls', function: '', message, count: 1, a: null, b: null, [side]: call };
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

function summarise(runs: readonly Run[], checks: Checks | undefined): SideSummary {
  const members = runs[0]?.members ?? [];
  const known = runs.flatMap(({ trace }) =>
    trace.processes.flatMap(({ losses }) => losses.map(({ reason }) => reason)),
  );
  const found = runs.flatMap((run) => run.members.flatMap((member) => checks?.get(member)?.losses ?? []));
  return {
    runs: runs.length,
    processes: members.length,
    calls: sum(members, (member) => checks?.get(member)?.calls ?? member.survey.calls),
    losses: distinct([...known, ...found]),
  };
}
