/** Checks a trace's processes on worker threads. */
import { availableParallelism } from 'node:os';
import { groupBy } from '../base/collections.js';
import { type KnownSymbols, readLinesFor } from '../symbols/symbol-cache.js';
import { isRawPath } from '../trace/file.js';
import type { Trace } from '../trace/process.js';
import type { CheckSettings, ProcessResult } from './check-process.js';
import { rules as builtInRules } from './rules/index.js';
import { runInWorkers } from './workers.js';

export interface WorkerSetup extends Omit<CheckSettings, 'rules'> {
  readonly paths: readonly string[];
  readonly symbols: KnownSymbols;
  readonly ruleIds: readonly string[];
}

/** Below this, beyond the largest process, starting workers takes longer than they save. */
const WORTHWHILE_BYTES = 256 * 1024;

/** A rule of the caller's own is a closure, which cannot cross to another thread. */
export function isWorthParallel({ processes }: Trace, { rules = builtInRules }: CheckSettings): boolean {
  const [, ...others] = processes.map(({ size }) => size).sort((a, b) => b - a);
  return (
    availableParallelism() > 1 &&
    others.reduce((sum, size) => sum + size, 0) >= WORTHWHILE_BYTES &&
    processes.every(({ path }) => path !== '') &&
    rules.every((rule) => builtInRules.includes(rule))
  );
}

/** The results are in the order of the trace's processes. */
export function checkInParallel(
  { processes }: Trace,
  { rules = builtInRules, ...settings }: CheckSettings,
  onProgress: (position: number, fraction: number) => void,
): Promise<ProcessResult[]> {
  const paths = [...new Set(processes.map(({ path }) => path))];
  // Ranks of one program mostly pass through the same lines, so one of each stands for all.
  const programs = groupBy(
    processes.filter(({ path }) => isRawPath(path)),
    ({ info }) => info.executable,
  );
  const workerData: WorkerSetup = {
    ...settings,
    paths,
    symbols: readLinesFor(programs.map(([first]) => first)),
    ruleIds: rules.map(({ id }) => id),
  };
  const sizes = new Map(processes.map(({ info, size }) => [info.id, size]));
  return runInWorkers<string, ProcessResult>([...sizes.keys()], {
    script: new URL('./check-worker.js', import.meta.url),
    workerData,
    workers: availableParallelism(),
    sizeOf: (id) => sizes.get(id) ?? 0,
    onProgress,
  });
}
