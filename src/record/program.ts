import { type ChildProcess, type StdioOptions, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { basename } from 'node:path';
import { isatty } from 'node:tty';
import { getSystemErrorMap } from 'node:util';
import { StatusError } from '../base/errors.js';
import { candidatesFor, findProgram } from '../native/programs.js';
import { ignoresHangup } from './procfs.js';

const CANNOT_RUN = 126;
const NOT_FOUND = 127;

/** The command did not start. The statuses are those of `env`. */
class LaunchError extends StatusError {
  constructor(name: string, reason: string, status: number) {
    super(`cannot run '${name}': ${reason}`, status);
  }
}

export interface ProgramEnd {
  /** 128 + N after signal N. */
  readonly status: number;
  readonly signal: NodeJS.Signals | undefined;
  /** In milliseconds since 1970. */
  readonly endedAt: number;
}

export interface Program {
  readonly pid: number;
  readonly ended: Promise<ProgramEnd>;
}

/** Refuses a command that cannot start, before anything is built or written for it. */
export function checkRunnable(name: string): void {
  if (findProgram(name)) return;
  if (name && candidatesFor(name).some(existsSync)) throw new LaunchError(name, 'permission denied', CANNOT_RUN);
  const hint = !name.includes('/') && findProgram(`./${name}`) ? `; did you mean ./${name}?` : '';
  throw new LaunchError(name, `${name.includes('/') ? 'no such file' : 'command not found'}${hint}`, NOT_FOUND);
}

/**
 * The command under `nohup`, if this process was started so. Node resets ignored signals before it runs any script,
 * so the signs are indirect: a shell puts the program that it ran in `_`, and a parent passes on what it ignores.
 */
export function keepingNohup(command: readonly string[]): readonly string[] {
  const wasIgnored = basename(process.env._ ?? '') === 'nohup' || ignoresHangup(process.ppid);
  // With a terminal, nohup would also redirect it.
  const applies = wasIgnored && ![0, 1, 2].some(isatty) && findProgram('nohup');
  return applies ? ['nohup', '--', ...command] : command;
}

/** Starts a command with this process's standard streams, and these further descriptors under their own numbers. */
export async function launch(
  [name = '', ...args]: readonly string[],
  env: NodeJS.ProcessEnv,
  descriptors: readonly number[],
): Promise<Program> {
  const stdio: StdioOptions = Array.from({ length: Math.max(2, ...descriptors) + 1 }, (_, descriptor) =>
    descriptor <= 2 || descriptors.includes(descriptor) ? descriptor : 'ignore',
  );
  try {
    const child = spawn(name, args, { env, stdio });
    const ended = endOf(child);
    return { pid: child.pid ?? (await new Promise((_, reject) => child.once('error', reject))), ended };
  } catch (error) {
    const { code, errno = 0 } = error as NodeJS.ErrnoException;
    // The file is there, so what is missing is its interpreter.
    if (code === 'ENOENT') throw new LaunchError(name, 'its interpreter was not found', NOT_FOUND);
    throw new LaunchError(name, getSystemErrorMap().get(errno)?.[1] ?? String(code), CANNOT_RUN);
  }
}

function endOf(child: ChildProcess): Promise<ProgramEnd> {
  return new Promise((resolve) => {
    child.once('exit', (code, signal) => {
      const status = signal ? 128 + constants.signals[signal] : (code ?? 0);
      resolve({ status, signal: signal ?? undefined, endedAt: Date.now() });
    });
  });
}

/** Does nothing if the process has ended meanwhile. */
export function sendSignal(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // ESRCH, or EPERM for a process that changed its user.
  }
}
