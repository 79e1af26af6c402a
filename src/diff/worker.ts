/** The entry point of schedule.ts's worker threads. */
import { workerData } from 'node:worker_threads';
import { obtain } from '../base/collections.js';
import { CutraceError } from '../base/errors.js';
import { serve } from '../replay/workers.js';
import { openTrace } from '../trace/open.js';
import type { Trace } from '../trace/process.js';
import { both } from './compare/changes.js';
import type { Member } from './match/runs.js';
import { diffProcess, type Lineup } from './process-diff.js';
import type { Address, Job, WorkerSetup } from './schedule.js';
import { Selection } from './selection.js';
import { Survey } from './survey/survey.js';

const { only, ignore, settings, tapeBytes } = workerData as WorkerSetup;
const selection = new Selection(only, ignore);
const traces = new Map<string, Trace>();

function memberAt({ paths, id }: Address): Member[] {
  const trace = obtain(traces, paths.join('\0'), () => openTrace(paths));
  const process = trace.processes.find(({ info }) => info.id === id);
  return process ? [{ survey: new Survey(process), trace }] : [];
}

function membersAt(addresses: readonly Address[]): Lineup['a'] {
  const [first, ...others] = addresses.flatMap(memberAt);
  if (!first || 1 + others.length < addresses.length)
    throw new CutraceError('a trace changed while it was being compared');
  return [first, ...others];
}

serve((job: Job, onProgress) => {
  const lineup = both((side) => membersAt(job[side]));
  return diffProcess(lineup, { selection, settings, tapeBytes, onProgress });
});
