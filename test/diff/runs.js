// Runs of small programs, for the tests of diff.
import { diff } from '../../dist/diff/diff.js';
import { openTrace } from '../../dist/trace/open.js';
import { buildTrace } from '../helpers/build-trace.js';

export const MS = 1e6;

let processes = 0;

/** The main thread of a process that has a context. */
export function start(options = {}) {
  return initialised(buildTrace({ id: `process-${++processes}`, ...options }));
}

export function initialised(main) {
  main.call('cuInit', {}, { site: 'main.cu:1' });
  main.call('cuCtxCreate', {}, { site: 'main.cu:2' });
  return main;
}

/** Another thread, in the same context. */
export function spawn(main, site) {
  const thread = main.thread();
  thread.call('cuCtxSetCurrent', { ctx: main.context }, { site });
  return thread;
}

/** A launch of a kernel whose parameters are these pointers. */
export function launch(thread, name, { pointers = [], args, ...options } = {}) {
  const kernel = { name, paramOffsets: pointers.map((_, at) => 8 * at), paramSizes: pointers.map(() => 8) };
  const geometry = { f: 0x1000, gridDimX: 1, gridDimY: 1, gridDimZ: 1, blockDimX: 32, blockDimY: 1, blockDimZ: 1 };
  return thread.call('cuLaunchKernel', { ...geometry, ...args }, { kernel, pointers, ...options });
}

/** The stack of a call that a library makes, through these functions of its own, for a line of a script or for itself. */
export function library(functions, line) {
  const frames = [functions].flat().map((name) => ({ function: name, module: '/env/site-packages/libframework.so' }));
  return line ? [...frames, `/app/train.py:${line} <module>`] : frames;
}

/** Compares two runs of `program(main, isB)`. `options` is what diff takes, and `a` and `b` for `buildTrace`. */
export function compare(program, { a, b, ...options } = {}) {
  const [ofA, ofB] = [a, b].map((process, side) => {
    const main = start(process);
    program(main, side === 1);
    return main.trace();
  });
  return diff(ofA, ofB, options);
}

/** Compares `count` runs a side of `program(main, isB, run)`. */
export function compareRepeats(count, program) {
  const side = (isB) =>
    Array.from({ length: count }, (_, run) => {
      const main = start();
      program(main, isB, run);
      return main.pack();
    });
  // The paths are random, and a side's runs are in the order of their paths: no test may depend on that.
  return diff(openTrace(side(false)), openTrace(side(true)));
}

/** Each difference as `kind line message`, with its count if that is not 1. */
export function told({ differences }) {
  return differences.map(({ kind, message, count, a, b }) =>
    [kind, (b ?? a)?.location?.line, message, count > 1 && `x${count}`].filter(Boolean).join(' '),
  );
}
