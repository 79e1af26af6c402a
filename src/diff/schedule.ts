/** Compares the processes one after another, or where that pays, on worker threads. */
import { availableParallelism } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { distinct, sum } from '../base/collections.js';
import type { CheckSettings } from '../replay/check-process.js';
import { isWorthParallel } from '../replay/parallel.js';
import { runInWorkers } from '../replay/workers.js';
import { type Both, both } from './compare/changes.js';
import type { Member } from './match/runs.js';
import { diffProcess, type Lineup, type ProcessDiff } from './process-diff.js';
import type { Selection } from './selection.js';

/** What all tapes together may keep in memory. */
const TAPE_BYTES = 64 << 20;

/** How a worker finds a process again: the files of its run, and its id. */
export interface Address {
  readonly paths: readonly string[];
  readonly id: string;
}

export type Job = Both<readonly Address[]>;

export interface WorkerSetup extends Pick<Selection, 'only' | 'ignore'> {
  readonly settings: Omit<CheckSettings, 'rules'>;
  readonly tapeBytes: number;
}

/** The results are in the order of the lineups. */
export async function diffProcesses(
  lineups: readonly Lineup[],
  selection: Selection,
  settings: CheckSettings,
  onProgress: ((fraction: number) => void) | undefined,
): Promise<ProcessDiff[]> {
  const sizes = lineups.map(({ a, b }) => sum([...a, ...b], ({ survey }) => survey.process.size));
  const done = sizes.map(() => 0);
  const advance = (position: number, fraction: number): void => {
    done[position] = fraction * (sizes[position] ?? 0);
    onProgress?.(sum(done, Number) / (sum(sizes, Number) || 1));
  };
  const processes = lineups.map(({ a }) => a[0].survey.process);
  if (!settings.rules && isWorthParallel({ processes }, settings)) {
    const workers = Math.min(availableParallelism(), lineups.length);
    const { only, ignore } = selection;
    const workerData: WorkerSetup = { only, ignore, settings, tapeBytes: TAPE_BYTES / workers };
    const jobs = lineups.map((lineup): Job => both((side) => lineup[side].map(addressOf)));
    const sizeOf = (job: Job): number => sizes[jobs.indexOf(job)] ?? 0;
    const script = new URL('./worker.js', import.meta.url);
    return runInWorkers(jobs, { script, workerData, workers, sizeOf, onProgress: advance });
  }
  const diffs: ProcessDiff[] = [];
  for (const [position, lineup] of lineups.entries()) {
    const report = (fraction: number): void => advance(position, fraction);
    diffs.push(diffProcess(lineup, { selection, settings, tapeBytes: TAPE_BYTES, onProgress: report }));
    await setImmediate();
  }
  return diffs;
}

function addressOf({ survey, trace }: Member): Address {
  return { paths: distinct(trace.processes.map(({ path }) => path)), id: survey.process.info.id };
}
