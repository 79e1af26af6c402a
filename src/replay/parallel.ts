/** Checks a trace's processes on worker threads. */
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { CutraceError } from '../api/errors.js';
import type { Trace } from '../trace/process.js';
import type { CheckSettings, ProcessResult } from './check-process.js';
import { rules as builtInRules } from './rules/index.js';
import type { RuleSettings } from './rules/rule.js';

export interface WorkerSetup extends RuleSettings {
  readonly paths: readonly string[];
  readonly ruleIds: readonly string[];
}

/** A worker is sent the id of a process, and answers with these. */
export type WorkerMessage =
  { readonly progress: number } | { readonly result: ProcessResult } | { readonly failure: string };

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
export async function checkInParallel(
  { processes }: Trace,
  { rules = builtInRules, noSyncIn, stallThresholdMs }: CheckSettings,
  onProgress: (position: number, fraction: number) => void,
): Promise<ProcessResult[]> {
  const paths = [...new Set(processes.map(({ path }) => path))];
  const workerData: WorkerSetup = { paths, ruleIds: rules.map(({ id }) => id), noSyncIn, stallThresholdMs };
  const queue = [...processes.entries()].sort(([, a], [, b]) => a.size - b.size);
  const results: ProcessResult[] = [];
  const workers = Array.from(
    { length: Math.min(availableParallelism(), processes.length) },
    () => new Worker(new URL('./worker.js', import.meta.url), { workerData }),
  );
  try {
    await Promise.all(
      workers.map(async (worker) => {
        for (let job = queue.pop(); job; job = queue.pop()) {
          const [position, { info }] = job;
          results[position] = await ask(worker, info.id, (fraction) => onProgress(position, fraction));
        }
      }),
    );
  } finally {
    await Promise.all(workers.map((worker) => worker.terminate()));
  }
  return results;
}

function ask(worker: Worker, id: string, onProgress: (fraction: number) => void): Promise<ProcessResult> {
  return new Promise((resolve, reject) => {
    worker.removeAllListeners('message').removeAllListeners('error').on('error', reject);
    worker.on('message', (message: WorkerMessage) => {
      if ('progress' in message) onProgress(message.progress);
      else if ('result' in message) resolve(message.result);
      else reject(new CutraceError(message.failure));
    });
    worker.postMessage(id);
  });
}
