import { readFileSync, readlinkSync, realpathSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename } from 'node:path';
import type { ProcessInfo } from '../process.js';

/** /proc counts time in hundredths of a second on every architecture that CUDA supports. */
const MS_PER_JIFFY = 10;
/** /proc/stat gives the time of boot in whole seconds. */
const BOOT_TIME_ERROR_MS = 1000;

function readProc(path: string): string | undefined {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return undefined;
  }
}

/** Whether the process that wrote this raw file is alive here, and is not another that was given the same pid. */
export function isRecording(info: ProcessInfo, path: string, beganExec: boolean): boolean {
  if (info.bootId !== readProc('sys/kernel/random/boot_id')?.trim()) return false;
  // The file's name holds a nonce, so whoever has it mapped is its writer.
  if (readProc(`${info.pid}/maps`)?.includes(`/${basename(realpathSync(path))}`)) return true;
  // Another user's mappings are private, and some file systems allow none.
  return !beganExec && info.host === hostname() && runsSameProgram(info) && startedBefore(info.pid, info.originEpochMs);
}

/** Tells the process from one that has its pid in another namespace. A program can rewrite its command line. */
function runsSameProgram({ pid, executable, command }: ProcessInfo): boolean {
  try {
    return readlinkSync(`/proc/${pid}/exe`) === executable;
  } catch {
    return command.length > 0 && readProc(`${pid}/cmdline`)?.split('\0')[0] === command[0];
  }
}

/** A process that reuses a pid starts after the one that had it was last seen alive. */
function startedBefore(pid: number, epochMs: number): boolean {
  const stat = readProc(`${pid}/stat`);
  const bootSeconds = readProc('stat')?.match(/^btime (\d+)$/m)?.[1];
  if (!stat || !bootSeconds) return false;
  // The fields after the command's name, which may itself hold anything.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, threads, startJiffies] = [fields[0], Number(fields[17]), Number(fields[19])];
  if ((state === 'Z' || state === 'X') && threads <= 1) return false;
  return Number(bootSeconds) * 1000 + startJiffies * MS_PER_JIFFY <= epochMs + BOOT_TIME_ERROR_MS;
}
