import { lstatSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { hostname } from 'node:os';

const POLL_MS = 100;
/** Whether a holder on another host still lives cannot be asked, so its lock lapses. */
const LAPSE_MS = 5 * 60_000;

/**
 * Runs `work` while other processes that ask for the same lock wait. The lock only saves effort: two that find it
 * abandoned at the same instant may both go on, so `work` must publish its result atomically.
 */
export function withLock<T>(path: string, work: () => T): T {
  while (!acquire(path)) {
    if (isAbandoned(path)) rmSync(path, { force: true });
    else Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MS);
  }
  try {
    return work();
  } finally {
    rmSync(path, { force: true });
  }
}

/** A symbolic link is made together with its content, on network file systems too. Without links, nobody waits. */
function acquire(path: string): boolean {
  try {
    symlinkSync(`${process.pid}@${hostname()}`, path);
    return true;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'EEXIST';
  }
}

function isAbandoned(path: string): boolean {
  try {
    if (Date.now() - lstatSync(path).mtimeMs > LAPSE_MS) return true;
    const [pid, host] = readlinkSync(path).split('@');
    if (host === hostname()) process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}
