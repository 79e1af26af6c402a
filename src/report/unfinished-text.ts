/** Where each thread of a hung or killed job stands. */

import { formatMs } from '../base/units.js';
import type { CallReport, ProcessStatus, ThreadStatus } from '../replay/report-types.js';
import { formatBrief, formatNode, formatPlace, formatProcess, formatThread } from './calls.js';
import type { TextOptions } from './finding-text.js';
import type { Sources } from './sources.js';
import { bold, dim, indent, type Text, table, yellow } from './text.js';

export const threadStates = { stuck: 'stuck in', polling: 'polling', outside: 'outside CUDA since' };

export function* unfinishedLines(processes: readonly ProcessStatus[], { sources }: TextOptions): Generator<Text> {
  yield bold('Where each unfinished process stands');
  // One table for all processes, so that ranks can be compared down a column.
  const threads = processes.flatMap((status) => status.threads);
  const rows = table(
    threads.map((thread) => threadRow(thread, sources)),
    'llrl',
  ).values();
  for (const status of processes) {
    yield [formatProcess(status.process), `: ${status.ending}`, status.odd ? bold(yellow(` <- ${status.odd}`)) : ''];
    for (const { waitsFor } of status.threads) {
      yield ['  ', rows.next().value ?? ''];
      if (waitsFor) yield dim(`    waits ${waitsFor}`);
    }
    yield* indent(pendingLines(status.pendingKernels, sources));
  }
}

function threadRow({ state, call, ageMs }: ThreadStatus, sources: Sources): Text[] {
  const doing = `${threadStates[state]} ${formatBrief(call)}`;
  return [
    formatThread(call),
    state === 'outside' ? doing : bold(doing),
    formatMs(ageMs),
    formatPlace(call.location, sources) + formatNode(call),
  ];
}

export function pendingLines(launches: readonly CallReport[], sources: Sources): Text[] {
  const lines = launches.map(
    (call) => `pending: ${formatBrief(call)} at ${formatPlace(call.location, sources)}${formatNode(call)}`,
  );
  return [...new Set(lines)].map((line) => dim(line));
}
