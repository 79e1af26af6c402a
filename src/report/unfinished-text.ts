/** Where each thread of a hung or killed job stands. */

import { sum } from '../base/collections.js';
import { counted, formatMs, formatRanks } from '../base/units.js';
import { withoutAlike } from '../replay/alike.js';
import type { CallReport, ProcessStatus, ThreadStatus } from '../replay/report-types.js';
import { formatBrief, formatNode, formatPlace, formatProcess, formatThread } from './calls.js';
import type { TextOptions } from './finding-text.js';
import type { Sources } from './sources.js';
import { bold, dim, indent, type Text, table, yellow } from './text.js';

export const threadStates = { stuck: 'stuck in', polling: 'polling', outside: 'outside CUDA since' };

const MAX_GROUPS = 8;

export function* unfinishedLines(all: readonly ProcessStatus[], { sources, verbose }: TextOptions): Generator<Text> {
  yield bold('Where each unfinished process stands');
  const groups = verbose ? all : withoutAlike(all);
  const shown = verbose ? groups : groups.slice(0, MAX_GROUPS);
  // One table for all processes, so that ranks can be compared down a column.
  const threads = shown.flatMap((status) => status.threads);
  const rows = table(
    threads.map((thread) => threadRow(thread, sources)),
    'llrl',
  ).values();
  for (const status of shown) {
    yield [formatProcess(status.process), `: ${status.ending}`, status.odd ? bold(yellow(` <- ${status.odd}`)) : ''];
    for (const { waitsFor } of status.threads) {
      yield ['  ', rows.next().value ?? ''];
      if (waitsFor) yield dim(`    waits ${waitsFor}`);
    }
    yield* indent(pendingLines(status.pendingKernels, sources));
    if (status.alikeRanks) yield dim(`  the same on ${formatRanks(status.alikeRanks)}`);
  }
  const hidden = sum(groups.slice(shown.length), ({ alikeRanks = [] }) => 1 + alikeRanks.length);
  if (hidden > 0) yield dim(`... and ${counted(hidden, 'more process', 'more processes')}; --verbose shows them`);
}

function threadRow({ state, call, ageMs, seenAt }: ThreadStatus, sources: Sources): Text[] {
  const doing = `${threadStates[state]} ${formatBrief(call)}`;
  return [
    formatThread(call),
    state === 'outside' ? doing : bold(doing),
    formatMs(ageMs),
    seenAt ? `now at ${formatPlace(seenAt.location, sources)}` : formatPlace(call.location, sources) + formatNode(call),
  ];
}

export function pendingLines(launches: readonly CallReport[], sources: Sources): Text[] {
  const lines = launches.map(
    (call) => `pending: ${formatBrief(call)} at ${formatPlace(call.location, sources)}${formatNode(call)}`,
  );
  return [...new Set(lines)].map((line) => dim(line));
}
