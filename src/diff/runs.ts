/** Tells the runs of a folder apart. */
import { extname } from 'node:path';
import type { ProcessTrace, Trace } from '../trace/process.js';
import { RAW_EXTENSION } from '../trace/raw/layout.js';
import { distinct, groupBy } from './collections.js';
import { stableCommand } from './names.js';

/**
 * Packed files of the same command and ranks are repeats. Others are parts of one run, as where each rank was recorded on
 * its own. So are all raw files.
 */
export function runsOf({ processes }: Trace): Trace[] {
  const files = groupBy(processes, ({ path }) => extname(path) === RAW_EXTENSION || path);
  const repeats = groupBy(files, partOf).map((alike) => alike.sort(([a], [b]) => byName(a.path, b.path)));
  const count = Math.max(1, ...repeats.map(({ length }) => length));
  return Array.from({ length: count }, (_, run) => {
    const own = new Set(repeats.flatMap((alike) => alike[run] ?? []));
    return { processes: processes.filter((process) => own.has(process)) };
  });
}

function partOf(file: readonly ProcessTrace[]): string {
  const first = file.reduce((a, b) => (b.info.originEpochMs < a.info.originEpochMs ? b : a));
  return `${distinct(file.flatMap(({ info }) => info.rank ?? []))} ${stableCommand(first.info.command)}`;
}

function byName(a: string, b: string): number {
  return a.localeCompare(b, 'en', { numeric: true });
}
