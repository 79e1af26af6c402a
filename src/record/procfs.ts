/** What /proc tells of processes. Any of them may end, or be another user's, so nothing here throws. */
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { attempt } from '../base/errors.js';

export interface ProcessStatus {
  readonly pid: number;
  readonly parent: number;
  readonly group: number;
}

/** Counted from the first field after the command's name. */
const THREADS_FIELD = 17;

export function readProcFile(pid: number, name: string): string {
  return attempt(() => readFileSync(`/proc/${pid}/${name}`, 'utf8'), '');
}

/** Undefined once the process has ended, even if nobody has collected it, as happens under a container's PID 1. */
export function statusOf(pid: number): ProcessStatus | undefined {
  const stat = readProcFile(pid, 'stat');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, parent, group] = fields;
  const hasEnded = !state || ('ZX'.includes(state) && Number(fields[THREADS_FIELD]) <= 1);
  return hasEnded ? undefined : { pid, parent: Number(parent), group: Number(group) };
}

export function bootId(): string {
  return attempt(() => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim(), '');
}

export function isAnotherUsers(pid: number): boolean {
  const effective = /^Uid:\s+\d+\s+(\d+)/m.exec(readProcFile(pid, 'status'))?.[1];
  return effective !== undefined && Number(effective) !== process.geteuid?.();
}

/** SIGHUP is the lowest bit of the mask. */
export function ignoresHangup(pid: number): boolean {
  return /^SigIgn:.*[13579bdf]$/m.test(readProcFile(pid, 'status'));
}

export function liveProcesses(): ProcessStatus[] {
  return numbersIn('/proc').flatMap((pid) => statusOf(pid) ?? []);
}

/**
 * The descriptors above stderr that this process was started with, such as an MPI launcher's socket or a shell's
 * `3<file`. Node marks them close-on-exec. Its own are event queues, and pipes of which it holds both ends.
 */
export function inheritedDescriptors(): number[] {
  const descriptors = numbersIn('/proc/self/fd').filter((descriptor) => descriptor > 2);
  const targets = descriptors.map((descriptor) =>
    attempt(() => readlinkSync(`/proc/self/fd/${descriptor}`), undefined),
  );
  return descriptors.filter((_, index) => {
    const target = targets[index];
    if (!target || target.startsWith('anon_inode:')) return false;
    return !target.startsWith('pipe:') || targets.indexOf(target) === targets.lastIndexOf(target);
  });
}

function numbersIn(folder: string): number[] {
  return attempt(() => readdirSync(folder), [])
    .map(Number)
    .filter(Number.isInteger);
}
