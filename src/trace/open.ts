import { accessSync, constants, readdirSync, statSync } from 'node:fs';
import { extname, join } from 'node:path';
import { CutraceError } from '../base/errors.js';
import { PACKED_EXTENSION, RAW_EXTENSION, reading, TraceFile } from './file.js';
import { PACKED_MAGIC } from './packed/layout.js';
import { readPacked } from './packed/read.js';
import type { ProcessTrace, Trace } from './process.js';
import { RAW_MAGIC } from './raw/layout.js';
import { readRaw } from './raw/read.js';

/** Opens packed files, raw files and folders of either as one trace. Nothing stays open, so nothing is to be closed. */
export function openTrace(paths: readonly string[]): Trace {
  if (paths.length === 0) throw new CutraceError('no trace was given');
  const byId = new Map<string, ProcessTrace>();
  for (const process of paths.flatMap(processesAt)) {
    const other = byId.get(process.info.id);
    if (!other || isBetterCopy(process, other)) byId.set(process.info.id, process);
  }
  return { processes: [...byId.values()].sort(compareProcesses) };
}

function processesAt(path: string): ProcessTrace[] {
  const stats = reading(path, () => statSync(path));
  if (stats.isDirectory()) return processesInFolder(path);
  if (!stats.isFile()) throw new CutraceError(`${path} is not a file or a folder; a trace cannot be read from a pipe`);
  if (stats.size === 0) throw new CutraceError(`${path} is empty, not a cutrace trace`);
  return processesInFile(new TraceFile(path), false);
}

/** Names that begin with a dot are those of files in the making. */
function pathsIn(folder: string): string[] {
  return reading(folder, () => readdirSync(folder))
    .filter((name) => !name.startsWith('.'))
    .sort()
    .map((name) => join(folder, name));
}

function isFileWith(extension: string, path: string): boolean {
  return extname(path) === extension && reading(path, () => statSync(path)).isFile();
}

/** Ranks that share a folder for their raw files each get one within it. A private one, like lost+found, is not theirs. */
function rawFilesUnder(path: string): string[] {
  if (!isReadableFolder(path)) return [];
  return pathsIn(path).filter((inner) => isFileWith(RAW_EXTENSION, inner));
}

function isReadableFolder(path: string): boolean {
  try {
    accessSync(path, constants.R_OK | constants.X_OK);
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

function processesInFolder(folder: string): ProcessTrace[] {
  const paths = pathsIn(folder).flatMap((path) =>
    isFileWith(PACKED_EXTENSION, path) || isFileWith(RAW_EXTENSION, path) ? path : rawFilesUnder(path),
  );
  if (paths.length === 0) throw new CutraceError(`${folder} holds no ${PACKED_EXTENSION} or ${RAW_EXTENSION} file`);
  return paths.flatMap((path) => processesInFile(new TraceFile(path), extname(path) === RAW_EXTENSION));
}

/** A raw file that its recorder never got to fill is a loss among its folder's processes, and must not hide them. */
function processesInFile(file: TraceFile, mayBeBlank: boolean): ProcessTrace[] {
  const start = file.read(0, RAW_MAGIC.length);
  const magic = start.toString('latin1');
  if (mayBeBlank && start.every((byte) => byte === 0)) return [readRaw(file)];
  if (magic === '') throw new CutraceError(`${file.path} is empty, not a cutrace trace`);
  if (RAW_MAGIC.startsWith(magic)) return [readRaw(file)];
  if (magic === PACKED_MAGIC) return readPacked(file);
  throw new CutraceError(`${file.path} is not a cutrace trace`);
}

/** Of two copies of a process, the one that goes further; failing that, the one with symbols and a named signal. */
function isBetterCopy(a: ProcessTrace, b: ProcessTrace): boolean {
  if (a.path === b.path) return false;
  const isRaw = (process: ProcessTrace) => Number(extname(process.path) === RAW_EXTENSION);
  const isRunning = (process: ProcessTrace) => Number(process.ending.kind === 'running');
  const order =
    a.losses.length - b.losses.length ||
    isRunning(a) - isRunning(b) ||
    (isRunning(a) ? 0 : isRaw(a) - isRaw(b)) ||
    b.ending.time - a.ending.time;
  return order < 0;
}

function compareProcesses({ info: a }: ProcessTrace, { info: b }: ProcessTrace): number {
  const unranked = Number.POSITIVE_INFINITY;
  return (
    compare(a.rank ?? unranked, b.rank ?? unranked) ||
    compare(a.host, b.host) ||
    (a.bootId === b.bootId ? compare(a.origin, b.origin) : compare(a.originEpochMs, b.originEpochMs)) ||
    compare(a.id, b.id)
  );
}

function compare<T extends number | bigint | string>(a: T, b: T): number {
  return a < b ? -1 : Number(a > b);
}
