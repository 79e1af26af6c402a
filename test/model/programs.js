// Random multi-threaded programs for the toy driver: legal ones, and ones with a single bug.
import fc from 'fast-check';

const BYTES = 4096;
const HOST = 0x1000_0000;
const NON_BLOCKING = 1;
const THREAD_LOCAL = 1;
const refused = { result: 'CUDA_ERROR_INVALID_VALUE' };

const allocate = (cu) => cu.make('memory', 'cuMemAlloc', 'dptr', { bytesize: BYTES });
const free = (cu, dptr) => cu.unmake('memory', 'cuMemFree', 'dptr', { dptr });
const makeStream = (cu) => cu.make('stream', 'cuStreamCreate', 'phStream', { Flags: NON_BLOCKING });
const destroyStream = (cu, hStream) => cu.unmake('stream', 'cuStreamDestroy', 'hStream', { hStream });
const fill = (cu, dstDevice, hStream) => cu.call('cuMemsetD8Async', { dstDevice, N: BYTES, hStream });
const synchronise = (cu, hStream) => cu.call('cuStreamSynchronize', { hStream });
const retain = (cu) => cu.call('cuDevicePrimaryCtxRetain', { pctx: cu.world.primary });
const release = (cu) => cu.call('cuDevicePrimaryCtxRelease');

function* order(cu, first, then) {
  const hEvent = yield* cu.make('event', 'cuEventCreate', 'phEvent');
  yield* cu.call('cuEventRecord', { hEvent, hStream: first });
  yield* cu.call('cuStreamWaitEvent', { hEvent, hStream: then });
  yield* cu.unmake('event', 'cuEventDestroy', 'hEvent', { hEvent });
}

function* launch(cu, hStream, pointer) {
  const hmod = yield* cu.make('module', 'cuModuleLoadData', 'module');
  const f = yield* cu.make('function', 'cuModuleGetFunction', 'hfunc', { hmod, name: 'scale' });
  const geometry = { gridDimX: 1, gridDimY: 1, gridDimZ: 1, blockDimX: 32, blockDimY: 1, blockDimZ: 1 };
  yield* cu.call('cuLaunchKernel', { f, hStream, ...geometry }, { kernel: 'scale', pointers: [pointer] });
  yield* synchronise(cu, hStream);
  const effect = () => {
    cu.world.supply('module').give(hmod);
    cu.world.supply('function').give(f);
  };
  yield* cu.call('cuModuleUnload', { hmod }, { effect });
}

/** Each leaves nothing behind but what it puts in the mailbox. */
const legalTasks = {
  *compute(cu, hStream) {
    const dptr = yield* allocate(cu);
    yield* cu.call('cuMemcpyHtoDAsync', { dstDevice: dptr, srcHost: HOST, ByteCount: BYTES, hStream });
    yield* launch(cu, hStream, dptr);
    yield* free(cu, dptr);
  },

  *download(cu, hStream) {
    const dptr = yield* allocate(cu);
    const p = yield* cu.make('memory', 'cuMemHostAlloc', 'pp', { bytesize: BYTES });
    yield* cu.call('cuMemcpyDtoHAsync', { dstHost: p, srcDevice: dptr, ByteCount: BYTES, hStream });
    yield* synchronise(cu, hStream);
    yield* cu.unmake('memory', 'cuMemFreeHost', 'p', { p });
    yield* free(cu, dptr);
  },

  *sharePoolMemory(cu, hStream) {
    const other = yield* makeStream(cu);
    const dptr = yield* cu.make('pool', 'cuMemAllocAsync', 'dptr', { bytesize: BYTES, hStream });
    yield* order(cu, hStream, other);
    yield* fill(cu, dptr, other);
    yield* order(cu, other, hStream);
    yield* cu.unmake('pool', 'cuMemFreeAsync', 'dptr', { dptr, hStream });
    yield* destroyStream(cu, other);
  },

  *captureAndLaunch(cu, hStream) {
    const [dptr, branch] = [yield* allocate(cu), yield* makeStream(cu)];
    yield* cu.call('cuStreamBeginCapture', { hStream, mode: THREAD_LOCAL });
    yield* order(cu, hStream, branch);
    yield* fill(cu, dptr, branch);
    yield* order(cu, branch, hStream);
    const hGraph = yield* cu.make('graph', 'cuStreamEndCapture', 'phGraph', { hStream });
    const hGraphExec = yield* cu.make('exec', 'cuGraphInstantiateWithFlags', 'phGraphExec', { hGraph });
    yield* cu.unmake('graph', 'cuGraphDestroy', 'hGraph', { hGraph });
    yield* cu.call('cuGraphLaunch', { hGraphExec, hStream });
    yield* synchronise(cu, hStream);
    yield* cu.unmake('exec', 'cuGraphExecDestroy', 'hGraphExec', { hGraphExec });
    yield* destroyStream(cu, branch);
    yield* free(cu, dptr);
  },

  *useOwnContext(cu) {
    const ctx = yield* cu.make('context', 'cuCtxCreate', 'pctx');
    cu.stack.push(ctx);
    const dptr = yield* allocate(cu);
    yield* cu.call('cuMemsetD8', { dstDevice: dptr, N: BYTES });
    const effect = () => {
      cu.world.supply('memory').give(dptr);
      cu.world.supply('context').give(ctx);
    };
    yield* cu.call('cuCtxDestroy', { ctx }, { effect });
    cu.stack.pop();
  },

  /** The buffer travels with a retain of its context. */
  *send(cu, hStream) {
    const dptr = yield* allocate(cu);
    yield* fill(cu, dptr, hStream);
    yield* synchronise(cu, hStream);
    yield* retain(cu);
    cu.world.mailbox.push(dptr);
  },

  *receive(cu, hStream) {
    const dptr = cu.world.mailbox.shift();
    if (dptr === undefined) return;
    yield* launch(cu, hStream, dptr);
    yield* free(cu, dptr);
    yield* release(cu);
  },
};

/** Each is named after the rule that it breaks, and marks the faulty call. They keep their addresses from reuse. */
const bugs = {
  *'double-free'(cu) {
    const dptr = yield* allocate(cu);
    yield* cu.call('cuMemFree', { dptr });
    (yield* cu.call('cuMemFree', { dptr }, refused)).faulty = true;
  },

  *'free-interior-pointer'(cu) {
    const dptr = yield* allocate(cu);
    (yield* cu.call('cuMemFree', { dptr: dptr + 256 }, refused)).faulty = true;
  },

  *'use-after-free'(cu, hStream) {
    const dptr = yield* allocate(cu);
    yield* cu.call('cuMemFree', { dptr });
    (yield* cu.call('cuMemsetD8Async', { dstDevice: dptr, N: BYTES, hStream }, refused)).faulty = true;
  },

  *'out-of-bounds'(cu, hStream) {
    const dptr = yield* allocate(cu);
    (yield* cu.call('cuMemsetD8Async', { dstDevice: dptr, N: BYTES + 1, hStream }, refused)).faulty = true;
    yield* free(cu, dptr);
  },
};

/** Holds the primary context for the length of its tasks. The last release, on any thread, resets that. */
function* session(cu, tasks) {
  yield* retain(cu);
  yield* cu.call('cuCtxPushCurrent', { ctx: cu.world.primary });
  cu.stack.push(cu.world.primary);
  const hStream = yield* makeStream(cu);
  for (const task of tasks) yield* (legalTasks[task] ?? bugs[task])(cu, hStream);
  yield* destroyStream(cu, hStream);
  yield* cu.call('cuCtxPopCurrent', { pctx: cu.stack.at(-1) });
  cu.stack.pop();
  yield* release(cu);
}

/** A program is a list of threads, each a list of sessions, each a list of the names of tasks. */
export function threadsOf(program) {
  return program.map(
    (sessions) =>
      function* (cu) {
        yield* cu.call('cuInit');
        for (const tasks of sessions) yield* session(cu, tasks);
      },
  );
}

const tasks = fc.array(fc.constantFrom(...Object.keys(legalTasks)), { maxLength: 4 });

export const legalPrograms = fc.array(fc.array(tasks, { minLength: 1, maxLength: 3 }), { minLength: 2, maxLength: 4 });

export const faultyPrograms = fc
  .tuple(legalPrograms, fc.constantFrom(...Object.keys(bugs)), tasks)
  .map(([[first, ...others], rule, after]) => ({ rule, program: [[...first, [rule, ...after]], ...others] }));

/** Runs of turns, so that one thread can make several calls inside a single call of another. */
export const schedules = fc
  .array(fc.tuple(fc.nat(11), fc.constantFrom(1, 1, 2, 3, 10, 40)), { minLength: 2, maxLength: 30, size: 'max' })
  .map((runs) => runs.flatMap(([thread, turns]) => Array(turns).fill(thread)));
