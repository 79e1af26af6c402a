/** The entry point of parallel.ts's worker threads. */
import { parentPort, workerData } from 'node:worker_threads';
import { CutraceError } from '../api/errors.js';
import { openTrace } from '../trace/open.js';
import type { Trace } from '../trace/process.js';
import { ProcessCheck } from './check-process.js';
import type { WorkerMessage, WorkerSetup } from './parallel.js';
import { rules } from './rules/index.js';

const { paths, ruleIds, ...settings } = workerData as WorkerSetup;
const send = (message: WorkerMessage): void => parentPort?.postMessage(message);
let trace: Trace | undefined;

parentPort?.on('message', (id: string) => {
  try {
    trace ??= openTrace([...paths]);
    const process = trace.processes.find(({ info }) => info.id === id);
    if (!process) throw new CutraceError('the trace changed while it was being checked');
    const chosen = ruleIds.flatMap((ruleId) => rules.filter((rule) => rule.id === ruleId));
    const check = new ProcessCheck(trace, process, { ...settings, rules: chosen });
    send({ result: check.finish((progress) => send({ progress })) });
  } catch (error) {
    if (!(error instanceof CutraceError)) throw error;
    send({ failure: error.message });
  }
});
