/** Gives a finished trace its name, unless another recording of the same run has taken that. */
import { mkdirSync, rmdirSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, dirname, extname, join } from 'node:path';
import { hasPeers, launchOf, launchVariables, RECORDING_VARIABLE, rankIn } from '../trace/launchers.js';
import { openTrace } from '../trace/open.js';
import type { Draft } from '../trace/replace-file.js';

/** `since` is when this recording began, by the file system's clock. Returns the name that the trace got. */
export function deliver(draft: Draft, path: string, since: number): string {
  // Ranks finish together. Whoever finds the lock taken has found a rival, so nobody waits for it.
  const lock = join(dirname(path), `.${basename(path).slice(-200)}.lock`);
  if (tryLock(lock)) {
    try {
      const existing = statSync(path, { throwIfNoEntry: false });
      if (!existing || (existing.ctimeMs <= since && !isOfThisRun(path))) {
        draft.publish();
        return path;
      }
    } finally {
      rmdirSync(lock);
    }
  }
  const extension = extname(path);
  const own = `${path.slice(0, path.length - extension.length)}.${hostname()}-${process.pid}${extension}`;
  draft.publish(own);
  return own;
}

function tryLock(path: string): boolean {
  try {
    mkdirSync(path);
    return true;
  } catch {
    return false;
  }
}

/** Whether the trace is that of a rank which was done before this one began, or of this rank before a restart. */
function isOfThisRun(path: string): boolean {
  const { env } = process;
  const own = launchOf(env, rankIn(env) ?? 0);
  if (!hasPeers(env) && !own.isRestart) return false;
  try {
    const { processes, bystanders = [] } = openTrace([path]);
    const { launch } = processes[0] ?? bystanders[0] ?? { launch: env };
    const differs = (name: string) => name !== RECORDING_VARIABLE && name in env && env[name] !== launch[name];
    return (own.id !== '' || own.isRestart) && launchOf(launch, 0).id === own.id && launchVariables.some(differs);
  } catch {
    return false;
  }
}
