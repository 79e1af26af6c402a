import { existsSync, realpathSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { driver as driverDomain } from '../api/domains.js';
import { resultCode, resultName } from '../api/results.js';
import { CutraceError } from '../base/errors.js';
import { NO_RESULT } from '../trace/call.js';
import type { ProcessTrace } from '../trace/process.js';

export const DRIVER_LIBRARY = 'libcuda.so.1';

/** A program initialises the driver among its first calls, or not at all. */
const CALLS_BEFORE_INIT = 10_000;

const SUCCESS = resultCode('CUDA_SUCCESS');

const REFUSALS = new Map([
  ['CUDA_ERROR_SYSTEM_DRIVER_MISMATCH', "it does not work with this machine's kernel module"],
  ['CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE', 'this GPU does not allow a driver newer than its kernel module'],
  ['CUDA_ERROR_NO_DEVICE', 'it sees no GPU'],
  ['CUDA_ERROR_STUB_LIBRARY', "it is the toolkit's stub for linking, not a driver"],
]);

/** The absolute path of a folder that holds a user-mode driver. */
export function driverFolder(given: string): string {
  if (existsSync(join(given, DRIVER_LIBRARY))) return resolve(given);
  const below = ['compat', 'cuda-compat', 'lib', 'lib64'].find((name) => existsSync(join(given, name, DRIVER_LIBRARY)));
  const hint = below ? `; did you mean ${join(given, below)}?` : '';
  throw new CutraceError(`${given} is not a driver's folder: it holds no ${DRIVER_LIBRARY}${hint}`);
}

/** Says what kept the run from being one on the driver in this folder, if anything did. */
export function driverProblem(folder: string, processes: readonly ProcessTrace[]): string | undefined {
  const wanted = realPath(join(folder, DRIVER_LIBRARY));
  const loaded = processes.flatMap((process) => process.properties.get('driver.path') ?? []);
  const other = loaded.find((path) => realPath(path) !== wanted);
  if (other) {
    return `the driver in ${folder} was not the one loaded: the program loaded ${other}, through an RPATH, a full path or its own LD_LIBRARY_PATH`;
  }
  const failure = processes.map(initFailure).find((each) => each !== undefined);
  if (failure && !processes.some((process) => initResult(process) === SUCCESS)) {
    return `the driver ${basename(wanted)} in ${folder} refused to start: ${failure}`;
  }
  return loaded.length === 0 ? `the driver in ${folder} was not loaded: the program made no driver call` : undefined;
}

/** Why the driver did not start in this process, if it was asked to. */
export function initFailure(process: ProcessTrace): string | undefined {
  const result = initResult(process);
  if (result === undefined || result === SUCCESS) return undefined;
  if (result === NO_RESULT) return 'cuInit never returned';
  const name = resultName(driverDomain, result);
  return `cuInit returned ${name}${REFUSALS.has(name) ? ` (${REFUSALS.get(name)})` : ''}`;
}

function initResult(process: ProcessTrace): number | undefined {
  const cursor = process.cursor();
  for (let entry = cursor.next(); entry; entry = cursor.next()) {
    if (entry.kind !== 'call') continue;
    if (entry.fn.name === 'cuInit') return entry.result;
    if (entry.index > CALLS_BEFORE_INIT) break;
  }
  return undefined;
}

function realPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}
