/** Tells the runs of a side apart, and finds each process in each of them. */
import { extname } from 'node:path';
import { distinct, groupBy } from '../../base/collections.js';
import { RAW_EXTENSION } from '../../trace/file.js';
import type { ProcessTrace, Trace } from '../../trace/process.js';
import { type Both, sides } from '../sides.js';
import { stableCommand } from '../survey/names.js';
import { Survey } from '../survey/survey.js';
import { matchProcesses } from './match-processes.js';

/** How many calls are read to tell whether the runs are related: of a run, and at least of each of its processes. */
const PREVIEW_CALLS = 200_000;
const LEAST_PREVIEW_CALLS = 20_000;

/** A process, and the run that it is of. */
export interface RunMember {
  readonly survey: Survey;
  readonly trace: Trace;
}

export interface RecordedRun {
  readonly trace: Trace;
  /** Its processes that made calls. */
  readonly members: readonly RunMember[];
}

/** There is at least one. The surveys have read only the first calls. */
export function runsOf(side: Trace): RecordedRun[] {
  return splitIntoRuns(side).map((trace) => {
    const members = trace.processes.map((process) => ({ survey: new Survey(process), trace }));
    for (const { survey } of members) survey.read(Math.max(LEAST_PREVIEW_CALLS, PREVIEW_CALLS / members.length));
    return { trace, members: members.filter(({ survey }) => survey.calls > 0) };
  });
}

export function surveysOf(run: RecordedRun | undefined): Survey[] {
  return run?.members.map(({ survey }) => survey) ?? [];
}

/** Each process, with its counterparts in the other runs. */
export function matchAcrossRuns(runs: Both<readonly RecordedRun[]>): Both<readonly RunMember[]>[] {
  const matchedProcesses = new Map<Survey, Both<RunMember[]>>();
  for (const side of sides) {
    for (const run of runs[side]) {
      const matches = matchProcesses(surveysOf(run), [...matchedProcesses.keys()]);
      for (const member of run.members) {
        const lead = matches.get(member.survey) ?? member.survey;
        const matched = matchedProcesses.get(lead) ?? { a: [], b: [] };
        matched[side].push(member);
        matchedProcesses.set(lead, matched);
      }
    }
  }
  return [...matchedProcesses.values()];
}

/**
 * Packed files of the same command and ranks are repeats. Others are parts of one run, as where each rank was recorded on
 * its own. So are all raw files.
 */
function splitIntoRuns({ processes, losses }: Trace): Trace[] {
  const files = groupBy(processes, ({ path }) => extname(path) === RAW_EXTENSION || path);
  const repeats = groupBy(files, partOf).map((alike) => alike.sort(([a], [b]) => byName(a.path, b.path)));
  const count = Math.max(1, ...repeats.map(({ length }) => length));
  return Array.from({ length: count }, (_, run) => {
    const own = new Set(repeats.flatMap((alike) => alike[run] ?? []));
    return { processes: processes.filter((process) => own.has(process)), losses };
  });
}

function partOf(file: readonly ProcessTrace[]): string {
  const first = file.reduce((a, b) => (b.info.originEpochMs < a.info.originEpochMs ? b : a));
  return `${distinct(file.flatMap(({ info }) => info.rank ?? []))} ${stableCommand(first.info.command)}`;
}

function byName(a: string, b: string): number {
  return a.localeCompare(b, 'en', { numeric: true });
}
