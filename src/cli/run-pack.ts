/** The work of `pack`, and what `record` shares of it. */
import { counted, formatBytes } from '../base/units.js';
import { announceDumps } from '../record/gpu-dumps.js';
import { Interrupted, Interruption } from '../record/interruption.js';
import { checkWritable, isSameFile } from '../record/output.js';
import { type Packed, pack } from '../record/pack.js';
import { lossesOf } from '../trace/losses.js';
import { informOfWindows, openAndWarn, warnOfLosses } from './incomplete.js';
import { accessOf } from './options.js';
import { withLoggedProgress } from './progress.js';
import { inform, warn } from './terminal.js';

export interface PackFlags {
  readonly output: string;
  readonly symbols?: readonly string[];
  readonly anonymize?: boolean;
  readonly shared?: boolean;
}

export async function runPack(paths: readonly string[], flags: PackFlags): Promise<void> {
  const { output, symbols, anonymize } = flags;
  checkWritable(output);
  const trace = openAndWarn(paths);
  const isInPlace = trace.processes.some(({ path }) => isSameFile(path, output));
  const access = isInPlace && !flags.shared ? 'kept' : accessOf(flags);
  const interruption = new Interruption(['SIGINT', 'SIGTERM', 'SIGHUP']);
  try {
    const settings = { symbols, anonymize, access, interruption, onWarning: warn };
    informOfPacked(
      await withLoggedProgress('Packing', (onProgress) => pack(trace, output, { ...settings, onProgress })),
    );
  } catch (error) {
    if (!(error instanceof Interrupted)) throw error;
    throw new Interrupted(`interrupted: ${output} was not written, and the input is as it was`, error.status);
  } finally {
    interruption.close();
  }
  announceDumps(trace.processes, [], anonymize, { inform, warn });
  informOfWindows(trace.processes);
  warnOfLosses(lossesOf(trace));
}

export function informOfPacked({ path, calls, processes, bytes }: Packed): void {
  const from = processes > 1 ? ` of ${counted(processes, 'process', 'processes')}` : '';
  inform(`wrote ${path}: ${counted(calls, 'call')}${from}, ${formatBytes(bytes)}`);
}
