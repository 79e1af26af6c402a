import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { counted } from '../api/units.js';
import { combineResults } from '../replay/check.js';
import { type CheckSettings, ProcessCheck, type ProcessResult } from '../replay/check-process.js';
import { CallDescriber } from '../replay/describe.js';
import { SCHEMA_VERSION } from '../replay/report-types.js';
import type { Trace } from '../trace/process.js';
import { type Both, both, type Entry, type Side, sides } from './changes.js';
import { distinct, groupBy, least, sum } from './collections.js';
import { environmentDifferences, sameKernelModule } from './environment.js';
import { findingEntries } from './findings.js';
import { areRelated, matchProcesses } from './kinship.js';
import { diffProcess, type Member, type ProcessDiff, type TimedEntry } from './process-diff.js';
import { type Difference, type DiffResult, differenceKinds, type SideSummary } from './report-types.js';
import { runsOf } from './runs.js';
import { Selection } from './selection.js';
import { Survey } from './survey.js';
import { placeWords } from './wording.js';

export interface DiffOptions extends CheckSettings {
  /** Kinds of difference, and functions, in which `*` and `?` are wildcards. */
  readonly only?: readonly string[];
  readonly ignore?: readonly string[];
  /** From 0 to 1. */
  readonly onProgress?: (fraction: number) => void;
}

/** So many calls show what program it is. */
const GLANCE = 200_000;
const BATCH = 1 << 16;
const SURVEYS_SHARE_OF_THE_WORK = 0.2;
const MOST_TIMING_REMARKS = 3;

/** The processes of one run that made calls. */
interface Run {
  readonly trace: Trace;
  readonly members: readonly Member[];
}

type Outcome = Pick<DiffResult, 'differences' | 'divergence' | 'remarks'> & { ignored: number; noise: number };

const NOTHING: Outcome = { differences: [], divergence: [], remarks: [], ignored: 0, noise: 0 };

/** Compares what two runs did. A trace that holds several recordings of one command gives its side several runs. */
export async function diff(a: Trace, b: Trace, options: DiffOptions = {}): Promise<DiffResult> {
  const { only, ignore, onProgress, ...settings } = options;
  const selection = new Selection(only, ignore);
  const runs = both((side) => runsOf({ a, b }[side]).map(glanceAt));
  const firsts = both((side) => runs[side][0]?.members.map(({ survey }) => survey) ?? []);
  const related = areRelated(firsts.a, firsts.b);
  const hasCalls = sides.every((side) => firsts[side].length > 0);
  let outcome = related ? NOTHING : { ...NOTHING, differences: [unrelated(firsts)] };
  if (related && hasCalls) outcome = await compareRuns(runs, selection, settings, onProgress);

  const { ignored, noise, ...findings } = outcome;
  const processes = both((side) => runs[side].flatMap(({ members }) => members.map(({ survey }) => survey.process)));
  const summaries = both((side) => summarise(runs[side]));
  const complete = sides.every(
    (side) => summaries[side].losses.length === 0 && runs[side].every(({ members }) => members.length > 0),
  );
  return {
    schemaVersion: SCHEMA_VERSION,
    summary: { ...summaries, complete, related, sameKernelModule: sameKernelModule(processes), ignored, noise },
    environment: hasCalls && related && selection.showsEnvironment ? environmentDifferences(processes) : [],
    ...findings,
  };
}

function glanceAt(trace: Trace): Run {
  const surveys = trace.processes.map((process) => new Survey(process));
  for (const survey of surveys) survey.read(Math.max(BATCH, GLANCE / surveys.length));
  return { trace, members: surveys.filter(({ calls }) => calls > 0).map((survey) => ({ survey, trace })) };
}

function summarise(runs: readonly Run[]): SideSummary {
  const members = runs[0]?.members ?? [];
  const losses = runs.flatMap(({ trace }) => trace.processes.flatMap((process) => process.losses));
  return {
    runs: runs.length,
    processes: members.length,
    calls: sum(members, ({ survey }) => survey.calls),
    losses: distinct(losses.map(({ reason }) => reason)),
  };
}

function commandOf({ process: { info } }: Survey): string {
  return [basename(info.command[0] ?? info.executable), ...info.command.slice(1, 3)].join(' ').slice(0, 80);
}

function unrelated(surveys: Both<readonly Survey[]>): Difference {
  const { a, b } = both((side) => surveys[side].slice(0, 1).map(commandOf).join());
  const message = `these are runs of unrelated programs, "${a}" and "${b}": they share too few kernels and call sites to compare`;
  return { kind: 'calls', function: '', message, count: 1, a: null, b: null };
}

async function compareRuns(
  runs: Both<readonly Run[]>,
  selection: Selection,
  settings: CheckSettings,
  onProgress: DiffOptions['onProgress'],
): Promise<Outcome> {
  const everyone = sides.flatMap((side) => runs[side].flatMap(({ members }) => members));
  const advance = progressOver(everyone, onProgress);
  for (const { survey } of everyone) {
    while (survey.read(BATCH)) advance(survey, survey.progress * SURVEYS_SHARE_OF_THE_WORK);
  }
  const diffs: ProcessDiff[] = [];
  const lone: Entry[] = [];
  for (const {
    a: [a, ...ofA],
    b: [b, ...ofB],
  } of lineUp(runs)) {
    const report = (survey: Survey, fraction: number) =>
      advance(survey, SURVEYS_SHARE_OF_THE_WORK + fraction * (1 - SURVEYS_SHARE_OF_THE_WORK));
    if (a && b)
      diffs.push(diffProcess({ a: [a, ...ofA], b: [b, ...ofB] }, { selection, settings, onProgress: report }));
    else if (a && ofA.length + 1 === runs.a.length) lone.push(loneProcess(a, 'a'));
    else if (b && ofB.length + 1 === runs.b.length) lone.push(loneProcess(b, 'b'));
    await setImmediate();
  }

  const checks = new Map(diffs.flatMap((each) => [...each.checks]));
  const checkOf = ({ survey, trace }: Member): ProcessResult =>
    checks.get(survey) ?? new ProcessCheck(trace, survey.process, settings).finish();
  const findings = both((side) =>
    runs[side].map(({ members }) => combineResults(members.map(checkOf), settings).findings),
  );
  const entries = [...findingEntries(findings, settings.stallThresholdMs), ...lone];
  return conclude(
    diffs,
    entries,
    selection,
    sides.every((side) => runs[side].length > 1),
  );
}

function progressOver(members: readonly Member[], onProgress: DiffOptions['onProgress']) {
  const total = sum(members, ({ survey }) => survey.process.size) || 1;
  const done = new Map<Survey, number>();
  return (survey: Survey, fraction: number): void => {
    done.set(survey, fraction * survey.process.size);
    onProgress?.(sum(done.values(), Number) / total);
  };
}

/** Each process, with its counterparts in the other runs. */
function lineUp(runs: Both<readonly Run[]>): Both<Member[]>[] {
  const lineups = new Map<Survey, Both<Member[]>>();
  for (const side of sides) {
    for (const { members } of runs[side]) {
      const matches = matchProcesses(
        members.map(({ survey }) => survey),
        [...lineups.keys()],
      );
      for (const member of members) {
        const lead = matches.get(member.survey) ?? member.survey;
        const lineup = lineups.get(lead) ?? { a: [], b: [] };
        lineup[side].push(member);
        lineups.set(lead, lineup);
      }
    }
  }
  return [...lineups.values()];
}

function loneProcess({ survey }: Member, side: Side): Entry {
  const first = survey.sources[0]?.first;
  const call = first ? new CallDescriber(survey.process).describe(first) : null;
  const message = `a process that uses CUDA, "${commandOf(survey)}", is only in ${side.toUpperCase()}`;
  return { key: message, kind: 'calls', function: '', message, count: 1, a: null, b: null, [side]: call };
}

function conclude(
  diffs: readonly ProcessDiff[],
  others: readonly Entry[],
  selection: Selection,
  tested: boolean,
): Outcome {
  const timed: TimedEntry[] = diffs.flatMap((each) => each.timed).sort((x, y) => y.gainNs - x.gainNs);
  const all = merge([
    ...diffs.flatMap(({ entries }) => entries),
    ...others,
    ...timed.map(({ gainNs: _, ...entry }) => entry),
  ]);
  const isRemark = ({ kind }: Difference) => kind === 'timing' && !tested;
  const admitted = all.filter(({ kind, a, b }) =>
    selection.admits(
      kind,
      [a, b].flatMap((call) => (call ? [call.function, call.via ?? ''] : [])),
    ),
  );
  const differences = admitted.filter((difference) => !isRemark(difference));
  const timing = admitted.filter(isRemark).slice(0, MOST_TIMING_REMARKS);
  const divergences = diffs.map(({ divergence }) => divergence).filter(({ length }) => length > 0);
  const startOf = (rows: DiffResult['divergence']) => Math.min(...rows.map(({ a, b }) => (b ?? a)?.startNs ?? 0));
  return {
    differences: differenceKinds.flatMap((kind) => differences.filter((difference) => difference.kind === kind)),
    divergence: least(divergences, startOf) ?? [],
    remarks: [
      ...distinct(diffs.flatMap(({ remarks }) => remarks)),
      ...timing.map(({ message, count, b }) => `At ${placeWords(b)}, ${message} (${counted(count, 'call')}).`),
    ],
    ignored: sum(diffs, ({ ignored }) => ignored) + all.filter((each) => !isRemark(each)).length - differences.length,
    noise: sum(diffs, ({ noise }) => noise),
  };
}

function merge(entries: readonly Entry[]): Difference[] {
  return groupBy(entries, ({ key }) => key).map((alike) => {
    const [{ key: _, a, b, ...first }] = alike;
    const ranks = distinct(alike.flatMap((each) => each.ranks ?? (each.b ?? each.a)?.process.rank ?? []));
    const count = sum(alike, (each) => each.count);
    return { ...first, count, ...(ranks.length > 0 && { ranks: ranks.sort((x, y) => x - y) }), a, b };
  });
}
