/** What `record` and `pack` do with GPU core dumps: asking for them in a hang, and putting them beside the trace. */
import {
  chmodSync,
  closeSync,
  constants,
  copyFileSync,
  existsSync,
  linkSync,
  openSync,
  statSync,
  writeSync,
} from 'node:fs';
import { basename, dirname, extname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { reasonOf } from '../base/errors.js';
import { formatBytes } from '../base/units.js';
import { findDump, gpuDumpOf, hasHadContext } from '../symbols/gpu-dump/find.js';
import { DUMP_EXTENSION, type GpuDump } from '../trace/gpu-dump.js';
import type { ProcessTrace } from '../trace/process.js';
import type { Access } from '../trace/replace-file.js';
import { statusOf } from './procfs.js';

const POLL_MS = 50;
/** How long a dump may go without growing. The driver gathers what it writes first. */
const PATIENCE_MS = 15_000;

export function canDumpNow(process: ProcessTrace): boolean {
  return process.gpuDump?.pipe !== undefined && process.ending.kind === 'running' && hasHadContext(process);
}

/** Has the driver dump, and waits until it has then aborted the process or seems to be stuck itself. */
export async function dumpNow(process: ProcessTrace): Promise<void> {
  if (!trigger(process.gpuDump?.pipe ?? '')) return;
  for (let size = 0, grewAt = Date.now(); statusOf(process.info.pid) && Date.now() - grewAt < PATIENCE_MS; ) {
    await sleep(POLL_MS);
    const path = findDump(process);
    const now = (path && statSync(path, { throwIfNoEntry: false })?.size) || 0;
    if (now !== size) [size, grewAt] = [now, Date.now()];
  }
}

/** False if the driver is not listening, as in a process that has no context yet. */
function trigger(pipe: string): boolean {
  try {
    if (!statSync(pipe).isFIFO()) return false;
    const descriptor = openSync(pipe, constants.O_WRONLY | constants.O_NONBLOCK);
    try {
      return writeSync(descriptor, '1\n') > 0;
    } finally {
      closeSync(descriptor);
    }
  } catch {
    return false;
  }
}

/** A dump that lies in the raw folder, and where it is to go. */
export interface Move {
  readonly process: ProcessTrace;
  readonly from: string;
  readonly to: string;
}

/** One whose place the user has chosen stays there. */
export function movesBeside(trace: string, processes: readonly ProcessTrace[]): Move[] {
  const stem = join(dirname(trace), basename(trace, extname(trace)));
  const moves: Move[] = [];
  for (const process of processes) {
    const from = findDump(process);
    if (!from || dirname(from) !== dirname(process.path)) continue;
    const name = (count: number) => `${stem}.${process.info.pid}${count > 1 ? `-${count}` : ''}${DUMP_EXTENSION}`;
    let count = 1;
    while (existsSync(name(count)) || moves.some(({ to }) => to === name(count))) count++;
    moves.push({ process, from, to: name(count) });
  }
  return moves;
}

/** What a packed trace says of the process's dump. */
export function dumpToStore(process: ProcessTrace, moves: readonly Move[]): GpuDump | undefined {
  const [dump, move] = [gpuDumpOf(process), moves.find((each) => each.process === process)];
  return dump && move ? { ...dump, file: basename(move.to) } : dump;
}

/** Leaves the original, which goes with the raw files. Returns whether it may. */
export function copyDump({ from, to }: Move, access: Access, warn: (message: string) => void): boolean {
  try {
    if (access === 'private') chmodSync(from, 0o600);
    try {
      linkSync(from, to);
    } catch {
      copyFileSync(from, to, constants.COPYFILE_EXCL);
    }
    return true;
  } catch (error) {
    warn(`the GPU dump stays at ${from}, since it cannot be written to ${to}: ${reasonOf(error)}`);
    return false;
  }
}

/** The pipes that aborted processes have left among the raw files. */
export function pipesOf(processes: readonly ProcessTrace[]): string[] {
  return processes.flatMap(({ gpuDump, path }) =>
    gpuDump?.pipe && dirname(gpuDump.pipe) === dirname(path) ? gpuDump.pipe : [],
  );
}

interface Voice {
  inform(message: string): void;
  warn(message: string): void;
}

/** Says where each dump is, and what is wrong with any. `moves` are those that were made. */
export function announceDumps(
  processes: readonly ProcessTrace[],
  moves: readonly Move[],
  anonymized: boolean | undefined,
  { inform, warn }: Voice,
): void {
  for (const process of processes) {
    const problem = gpuDumpOf(process)?.problem;
    if (problem) warn(`pid ${process.info.pid}: ${problem}`);
    const path = moves.find((move) => move.process === process)?.to ?? findDump(process);
    if (!path) continue;
    inform(`the GPU dump of pid ${process.info.pid} is ${path}, ${formatBytes(statSync(path).size)}`);
    if (anonymized) warn(`--anonymize does not cover ${path}, which holds code, paths, parameters and registers`);
  }
}
