import { closeSync, constants, existsSync, mkdirSync, openSync, rmSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, dirname, extname, join } from 'node:path';
import { CutraceError } from '../base/errors.js';
import { canAccess, findProgram } from '../native/programs.js';
import { PACKED_EXTENSION, RAW_EXTENSION, writing } from '../trace/file.js';
import { hasPeers, rankIn } from '../trace/launchers.js';
import type { Access } from '../trace/replace-file.js';

export interface Placement {
  readonly rank: number;
  /** Other ranks are running the same command line. */
  readonly hasPeers: boolean;
}

/** Where a launcher put this process. Without one it is rank 0 of one. */
export function placement(): Placement {
  return { rank: rankIn(process.env) ?? 0, hasPeers: hasPeers(process.env) };
}

export function expand(pattern: string, rank: number, pid: number): string {
  const values: Record<string, string> = { r: String(rank), h: hostname(), p: String(pid), '%': '%' };
  return pattern.replace(/%([rhp%])/g, (whole, letter: string) => values[letter] ?? whole);
}

function hasPlaceholder(pattern: string, letters = 'rhp'): boolean {
  return new RegExp(`%[${letters}]`).test(pattern.replaceAll('%%', ''));
}

/** The trace's name, which gains the rank where ranks would otherwise write over each other. */
export function outputPattern(given: string | undefined, program: string): string {
  const pattern = given ?? `${basename(program).replaceAll('%', '%%')}.cutrace`;
  if (!placement().hasPeers || hasPlaceholder(pattern, 'rp')) return pattern;
  const extension = extname(pattern);
  return `${pattern.slice(0, pattern.length - extension.length)}.%r${extension}`;
}

/** A folder whose name has placeholders cannot be made beforehand, so it is made here. */
export function prepareOutput(pattern: string, rank: number, pid: number, access: Access): string {
  const path = expand(pattern, rank, pid);
  if (hasPlaceholder(dirname(pattern)))
    writing(path, () => mkdirSync(dirname(path), { recursive: true, mode: folderMode(access) }));
  return path;
}

export function folderMode(access: Access): number {
  return access === 'shared' ? 0o777 : 0o700;
}

/** Finds out now, rather than after a long run, that the trace could not be saved. Returns as `checkWritable` does. */
export function checkPattern(pattern: string): number {
  if (!hasPlaceholder(dirname(pattern))) return checkWritable(expand(pattern, placement().rank, process.pid));
  return checkPattern(dirname(pattern).replace(/[^/]*$/, '.cutrace-%p'));
}

/** A slip such as `-o app -- ./app` must not put the trace in the place of the program or of its script. */
export function checkNotInCommand(output: string, [name = '', ...args]: readonly string[]): void {
  if (extname(output) === PACKED_EXTENSION) return;
  if ([findProgram(name) ?? name, ...args].some((path) => isSameFile(path, output))) {
    throw new CutraceError(`cannot write ${output}: the command that is being recorded names it`);
  }
}

export function isSameFile(...paths: readonly [string, string]): boolean {
  const [a, b] = paths.map((path) => (existsSync(path) ? statSync(path, { bigint: true }) : undefined));
  return a !== undefined && a.ino === b?.ino && a.dev === b.dev;
}

/**
 * `-o *.cutraw` or `-o a.cutrace b.cutrace` is a slip, so only a trace replaces a trace, and nothing a raw file.
 * Returns the time by the file system's clock, which on a cluster is not this host's.
 */
export function checkWritable(path: string, content: 'trace' | 'picture' = 'trace'): number {
  const spared = content === 'trace' ? [RAW_EXTENSION] : [RAW_EXTENSION, PACKED_EXTENSION];
  return writing(path, () => {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing?.isDirectory() || /(^|\/)$/.test(path)) throw new Error('it is a folder');
    if (existing && !existing.isFile()) throw new Error('it is not a regular file');
    if (existing && spared.includes(extname(path))) throw new Error('it is a recording, which would be lost');
    if (existing && !canAccess(path, constants.W_OK)) throw new Error('permission denied');
    const probe = join(dirname(path), `.cutrace-${hostname()}-${process.pid}`);
    closeSync(openSync(probe, 'w'));
    const { ctimeMs } = statSync(probe);
    rmSync(probe);
    return ctimeMs;
  });
}
