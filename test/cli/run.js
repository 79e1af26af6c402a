import { execFile } from 'node:child_process';
import { tmpdir } from 'node:os';
import { fileURLToPath } from 'node:url';
import { buildTrace } from '../helpers/build-trace.js';

export const CUTRACE = fileURLToPath(new URL('../../bin/cutrace.js', import.meta.url));

export function execute(program, args, { cwd = tmpdir(), env } = {}) {
  return new Promise((resolve) => {
    execFile(program, args, { cwd, env: { PATH: process.env.PATH, ...env } }, (error, stdout, stderr) =>
      resolve({ status: error ? error.code : 0, stdout, stderr }),
    );
  });
}

export function cutrace(args, options) {
  return execute(process.execPath, [CUTRACE, ...args], options);
}

/** The main thread of a program that has a context, and has allocated and freed once. */
export function program(options) {
  const main = buildTrace(options);
  main.call('cuInit');
  main.call('cuCtxCreate', {}, { site: 'main.cu:1 main' });
  const { dptr } = main.call('cuMemAlloc', { bytesize: 1024 }, { site: 'main.cu:2 main' });
  main.call('cuMemFree', { dptr }, { site: 'main.cu:3 main' });
  const freeAgain = (thread = main) =>
    thread.call('cuMemFree', { dptr }, { site: 'main.cu:4 main', result: 'CUDA_ERROR_INVALID_VALUE' });
  return { main, freeAgain };
}
