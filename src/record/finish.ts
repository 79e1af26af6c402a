/** Turns what a recording left into its traces. */
import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { distinct, obtain } from '../base/collections.js';
import { messageOf } from '../base/errors.js';
import { someOf } from '../base/units.js';
import { RAW_EXTENSION } from '../trace/file.js';
import { packTrace } from '../trace/pack.js';
import type { Participant, ProcessTrace, Trace } from '../trace/process.js';
import { noteEnding } from '../trace/raw/header.js';
import type { Access } from '../trace/replace-file.js';
import type { Notices } from './notices.js';
import { expand, placement, prepareOutput } from './output.js';
import type { RawFolder } from './raw-folder.js';
import { type Absence, absencesOf, bystandersOf, endingOf, type Run } from './roll-call.js';

/** All that is known of a recording. */
export interface Harvest extends Required<Pick<Trace, 'processes' | 'bystanders' | 'losses'>> {
  readonly absences: readonly Absence[];
}

export function harvest(raw: RawFolder, run: Run, notices: Notices): Harvest {
  for (const process of raw.open().processes) noteHowEnded(process, run);
  const { processes, losses: unreadable = [] } = raw.open();
  const absences = [
    ...absencesOf(run, notices, raw.files()),
    ...unreadable.map((reason) => ({ rank: undefined, reason })),
  ];
  const losses = distinct(absences.map(({ reason }) => reason));
  return { processes, bystanders: bystandersOf(run, notices, processes), absences, losses };
}

/** A killed process cannot say what ended it. */
function noteHowEnded({ ending, info, path }: ProcessTrace, run: Run): void {
  if (ending.kind !== 'abrupt' && ending.kind !== 'exit') return;
  const stoppedAt = ending.kind === 'abrupt' ? run.killed.get(info.pid) : undefined;
  try {
    if (stoppedAt) noteEnding(path, { kind: 'timeout', time: (stoppedAt - info.originEpochMs) * 1e6 });
    else if (info.pid === run.pid) noteEnding(path, endingOf(run, info.originEpochMs));
  } catch {
    // The file is another user's, and its calls are still worth having.
  }
}

/** Puts what no raw file tells beside them, for whoever reads the folder. Returns the file, if one was needed. */
export function leaveNotes(
  raw: RawFolder,
  { bystanders, losses }: Harvest,
  access: Access,
  warn: (message: string) => void,
): string[] {
  if (bystanders.length + losses.length === 0 || !existsSync(raw.path)) return [];
  const path = join(raw.path, `${hostname()}-job${RAW_EXTENSION}`);
  try {
    packTrace({ processes: [], bystanders, losses }, path, {}, access);
    return [path];
  } catch (error) {
    warn(`the raw files alone do not say which processes they lack: ${messageOf(error)}`);
    return [];
  }
}

/** With %r, each rank has a file. A launcher that itself used CUDA has no rank of its own, and joins the first. */
export function byOutput(
  { processes, bystanders, absences }: Harvest,
  pattern: string,
  pid: number,
  access: Access,
): Map<string, Trace> {
  const rankOf = ({ info }: Participant) => (info.pid === pid ? undefined : info.rank);
  const firstRank = processes.map(rankOf).find((rank) => rank !== undefined) ?? placement().rank;
  const traces = new Map<string, { processes: ProcessTrace[]; bystanders: Participant[]; losses: string[] }>();
  const traceOf = (rank = firstRank) =>
    obtain(traces, prepareOutput(pattern, rank, pid, access), () => ({ processes: [], bystanders: [], losses: [] }));
  for (const process of processes) traceOf(rankOf(process)).processes.push(process);
  for (const bystander of bystanders) traceOf(rankOf(bystander)).bystanders.push(bystander);
  for (const { rank, reason } of absences) {
    const { losses } = traceOf(rank);
    if (!losses.includes(reason)) losses.push(reason);
  }
  return traces;
}

export function noCallsMessage({ bystanders }: Harvest, pattern: string, pid: number): string {
  if (bystanders.length > 0) return 'this rank made no CUDA calls';
  return `the program made no CUDA calls, so no trace was written${staleNote(pattern, pid)}`;
}

export function successMessage(files: readonly string[], pattern: string, pid: number): string {
  if (files.length > 0) return `this part of the job succeeded, so only how it ended is kept, in ${someOf(files)}`;
  return `the job succeeded, so no trace was kept${staleNote(pattern, pid)}`;
}

function staleNote(pattern: string, pid: number): string {
  const output = expand(pattern, placement().rank, pid);
  return existsSync(output) ? ` (${output} is from an earlier run)` : '';
}
