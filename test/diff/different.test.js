import test from 'ava';
import { diff } from '../../dist/diff/diff.js';
import { rules } from '../../dist/replay/rules/index.js';
import { openTrace } from '../../dist/trace/open.js';
import { assertSchema } from '../helpers/schemas.js';
import { compare, initialised, launch, library, MS, spawn, start, told } from './runs.js';

const at = (line, options) => ({ site: `main.cu:${line}`, ...options });
const allocate = (main, line, bytesize = 1024) => main.call('cuMemAlloc', { bytesize }, at(line)).dptr;

test('another result is told once, with its count and its first occurrence', async (t) => {
  const result = await compare(
    (main, isB) => {
      for (let turn = 0; turn < 10; turn++) {
        main.call(
          'cuCtxSetLimit',
          { value: turn },
          at(5, { result: isB && turn >= 4 ? 'CUDA_ERROR_NOT_SUPPORTED' : 0 }),
        );
      }
    },
    { ignore: ['finding'] },
  );
  t.deepEqual(told(result), ['result 5 cuCtxSetLimit succeeds in A, but fails with CUDA_ERROR_NOT_SUPPORTED in B x6']);
  t.like(result.differences[0], { a: { args: { value: 4 } }, b: { args: { value: 4 } } });
  assertSchema(t, 'diff', result);
});

test('a device attribute is a result, whichever thread asked first', async (t) => {
  const result = await compare((main, isB) => {
    const thread = isB ? spawn(main, library('worker')) : main;
    thread.call('cuDeviceGetAttribute', { attrib: 16, pi: isB ? 114 : 132 }, at(5));
    main.count('cuDeviceGetAttribute', 40);
  });
  t.deepEqual(told(result), [
    'result 5 cuDeviceGetAttribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) answers differently: pi is 132 in A and 114 in B',
  ]);
});

test('a query that was only counted in one run and fails in the other is a result', async (t) => {
  const result = await compare((main, isB) => {
    if (isB) main.call('cuPointerGetAttribute', {}, at(5, { result: 'CUDA_ERROR_INVALID_VALUE' }));
    else main.count('cuPointerGetAttribute', 1);
  });
  t.deepEqual(told(result), [
    'result 5 cuPointerGetAttribute succeeds in A, but fails with CUDA_ERROR_INVALID_VALUE in B',
  ]);
});

test('a crash is one difference, which says that the program was always wrong', async (t) => {
  const result = await compare((main, isB) => {
    const hEvent = main.call('cuEventCreate', {}, at(4)).phEvent;
    const dptr = allocate(main, 5);
    main.call('cuEventDestroy', { hEvent }, at(6));
    main.call('cuEventRecord', { hEvent }, at(7, isB ? { returns: false } : { result: 'CUDA_ERROR_INVALID_HANDLE' }));
    if (isB) return main.end('abrupt', { signal: 'SIGSEGV' });
    main.call('cuMemFree', { dptr }, at(8));
    return main.call('cuMemFree', { dptr }, at(9, { result: 'CUDA_ERROR_INVALID_VALUE' }));
  });
  t.is(result.differences.length, 1);
  const [{ message, undefinedBehaviour, b }] = result.differences;
  t.regex(message, /never returns in B; in B the process is killed by SIGSEGV.*undefined behaviour.*always wrong/);
  t.is(undefinedBehaviour, 'uses a destroyed event');
  t.is(b.result, null);
  assertSchema(t, 'diff', result);
});

test('a crash outside any call is a result, and so is how far two crashing runs get', async (t) => {
  const crashing = (crashesInA) => (main, isB) => {
    if (!isB) main.call('cuCtxSynchronize', {}, at(5));
    if (isB || crashesInA) main.end('abrupt', { signal: 'SIGABRT' });
  };
  t.deepEqual(told(await compare(crashing(false))), ['result the process exits in A, but is killed by SIGABRT in B']);
  t.deepEqual(told(await compare(crashing(true))), [
    'result the process is killed by SIGABRT in both runs, but gets further in A',
  ]);
});

test('calls that a trace lost are not said to be missing', async (t) => {
  const result = await compare((main, isB) => (isB ? main.lose() : main.call('cuCtxSynchronize', {}, at(5))));
  t.deepEqual(told(result), []);
  t.false(result.summary.complete);
});

test('another buffer, offset or stream is named by where it was made', async (t) => {
  const result = await compare((main, isB) => {
    const buffers = [allocate(main, 4), allocate(main, 5)];
    const hStream = main.call('cuStreamCreate', {}, at(6)).phStream;
    launch(main, 'step', at(7, { pointers: [buffers[0], buffers[Number(isB)]] }));
    main.call('cuMemsetD8', { dstDevice: buffers[0] + (isB ? 16 : 0), N: 8 }, at(8));
    main.call('cuStreamSynchronize', { hStream: isB ? 0 : hStream }, at(9));
  });
  t.deepEqual(told(result), [
    'calls 7 cuLaunchKernel of step has other arguments: kernel argument 2 is the device memory from main.cu:4 in A and the device memory from main.cu:5 in B',
    'calls 8 cuMemsetD8 has other arguments: dstDevice is the device memory from main.cu:4 in A and 16 bytes into the device memory from main.cu:4 in B',
    'calls 9 cuStreamSynchronize has other arguments: stream is the stream from main.cu:6 in A and the legacy default stream of context 1 in B',
  ]);
});

test('buffers from one line are told apart by their order', async (t) => {
  const result = await compare((main, isB) => {
    const buffers = [allocate(main, 4), allocate(main, 4)];
    main.call('cuMemsetD8', { dstDevice: buffers[Number(isB)], N: 8 }, at(5));
  });
  t.like(result.differences, [{ function: 'cuMemsetD8' }]);
  t.regex(result.differences[0].message, /another one like it in B/);
});

test('a resized or an added allocation does not spread to the calls that use the others', async (t) => {
  const result = await compare((main, isB) => {
    const first = allocate(main, 4, isB ? 2048 : 1024);
    if (isB) main.call('cuMemAllocManaged', { bytesize: 8 }, at(5));
    for (let turn = 0; turn < 5; turn++) launch(main, 'step', at(7, { pointers: [first] }));
  });
  t.deepEqual(told(result), [
    'calls 4 cuMemAlloc has other arguments: bytesize is 1024 in A and 2048 in B',
    'calls 5 cuMemAllocManaged is added in B',
  ]);
});

test('a call that moved in a loop is one difference', async (t) => {
  const result = await compare((main, isB) => {
    for (let turn = 0; turn < 20; turn++) {
      if (isB) main.call('cuCtxSynchronize', {}, at(4));
      for (const kernel of ['forward', 'backward']) launch(main, kernel, at(5));
      if (!isB) main.call('cuCtxSynchronize', {}, at(6));
      launch(main, 'update', at(7));
    }
  });
  t.deepEqual(told(result), ["calls 4 cuCtxSynchronize comes at another point among its thread's calls x20"]);
});

test('a loop that turns more often is one difference', async (t) => {
  const result = await compare((main, isB) => {
    for (let turn = 0; turn < (isB ? 60 : 50); turn++)
      for (let line = 5; line < 9; line++) launch(main, `k${line}`, at(line));
  });
  t.deepEqual(told(result), [
    'calls 5 a loop runs longer in B: it makes the calls of 4 call sites 1.2 times as often x40',
  ]);
});

test('a runtime call stands for its driver calls, unless only those changed', async (t) => {
  const result = await compare((main, isB) => {
    const beneath = (name) => ({ nested: () => main.call(name, { bytesize: 64 }) });
    main.call('cudaMalloc', { size: 64 }, at(5, beneath(isB ? 'cuMemAllocAsync' : 'cuMemAlloc')));
    if (isB) main.call('cudaMallocHost', { size: 64 }, at(6, beneath('cuMemHostAlloc')));
  });
  t.deepEqual(told(result), [
    'calls 5 cudaMalloc calls cuMemAlloc in A, but cuMemAllocAsync in B',
    'calls 6 cudaMallocHost is added in B',
  ]);
});

test("a poll that the user's code did not make before is a difference", async (t) => {
  const result = await compare((main, isB) => isB && main.call('cuStreamQuery', {}, at(5)));
  t.deepEqual(told(result), ['calls 5 cuStreamQuery is added in B']);
});

test('the first divergence stands among its neighbours', async (t) => {
  const { divergence } = await compare((main, isB) => {
    const loader = spawn(main, 'main.cu:30 load');
    for (let line = 3; line < 15; line++) {
      if (isB && line === 9) main.call('cuCtxSynchronize', {}, at(20));
      launch(main, `k${line}`, at(line));
      loader.call('cuStreamSynchronize', {}, { site: 'main.cu:31 load' });
    }
  });
  const rows = divergence.map(({ a, b, differs }) => `${a?.location.line} ${b?.location.line} ${differs}`);
  t.deepEqual(rows, ['6 6 false', '7 7 false', '8 8 false', 'undefined 20 true', '9 9 false', '10 10 false']);
});

test('findings that are new or gone follow results and precede calls', async (t) => {
  const program = (faultyInB) => (main, isB) => {
    const dptr = allocate(main, 4);
    main.call('cuMemFree', { dptr }, at(5));
    if (isB === faultyInB) main.call('cuMemFree', { dptr }, at(6, { result: 'CUDA_ERROR_INVALID_VALUE' }));
  };
  const { differences } = await compare(program(true));
  t.like(differences, [{ kind: 'finding', rule: 'double-free', a: null }, { kind: 'calls' }]);
  t.regex(told(await compare(program(false)))[0], /^finding 6 error double-free is gone from B/);
});

/** A launch, a call that may wait for its 100 ms, and a synchronise that waits for what is left. */
function waiting(name, waitsInB, args = {}) {
  return (main, isB) => {
    const waits = isB === waitsInB;
    launch(main, 'long', at(5));
    main.call(name, args, at(6, { duration: waits ? 100 * MS : 20_000 }));
    main.call('cuCtxSynchronize', {}, at(7, { duration: waits ? 5000 : 100 * MS }));
  };
}

test('a call that now waits, or no longer does, is told even where the model knows no reason', async (t) => {
  t.deepEqual(told(await compare(waiting('cuMemsetD8Async', true), { only: ['blocking'] })), [
    'blocking 6 cuMemsetD8Async now blocks while the GPU has work: in all, 20.0 µs in A and 100 ms in B',
  ]);
  t.regex(
    told(await compare(waiting('cuMemAlloc', false, { bytesize: 8 }))).join(),
    /^blocking 6 cuMemAlloc no longer blocks/,
  );
});

test('an allocation that is slow once, and spares no later call a wait, is only remarked on', async (t) => {
  const result = await compare((main, isB) => {
    launch(main, 'short', at(5));
    main.call('cuMemAlloc', { bytesize: 8 }, at(6, { duration: isB ? 100 * MS : MS }));
  });
  t.deepEqual(told(result), []);
  t.deepEqual(result.remarks, ['At main.cu:6, cuMemAlloc is 100 times slower in B: 1.00 ms in A and 100 ms in B.']);
});

test('CUDA_LAUNCH_BLOCKING makes one difference of all launches', async (t) => {
  const program = (main, isB) => {
    for (let line = 5; line < 9; line++) launch(main, `k${line}`, at(line, { duration: isB ? 12_000 : 4000 }));
  };
  const result = await compare(program, { b: { properties: { 'env.CUDA_LAUNCH_BLOCKING': '1' } } });
  t.deepEqual(result.environment, [{ key: 'env.CUDA_LAUNCH_BLOCKING', a: null, b: '1' }]);
  t.regex(told(result).join('\n'), /^blocking 5 kernel launches now block.*4.00 µs a call in A and 12.0 µs in B x4$/);
});

test('the environment is listed by importance, and is no difference', async (t) => {
  const machine = (driver, name, job) => ({
    properties: {
      'env.CUDA_MODULE_LOADING': name,
      'env.SLURM_JOB_ID': job,
      'kernelModule.version': driver,
      'driver.version': driver,
    },
    devices: [{ name }],
  });
  const result = await compare(() => {}, { a: machine('580.1', 'X', '1'), b: machine('595.1', 'Y', '2') });
  t.deepEqual(
    result.environment.map(({ key }) => key),
    ['driver.version', 'kernelModule.version', 'device.0.name', 'env.CUDA_MODULE_LOADING'],
  );
  t.deepEqual(result.differences, []);
  t.false(result.summary.sameKernelModule);
});

test('processes match by rank, and a change that several have is one', async (t) => {
  const program = (main, isB) => {
    for (const rank of isB ? [3, 2, 1] : [1, 2, 3]) {
      const other = initialised(main.process({ rank }));
      allocate(other, 4, 1024 * rank);
      if (isB && rank > 1) other.call('cuCtxSynchronize', {}, at(5));
    }
  };
  const { differences } = await compare(program, { a: { rank: 0 }, b: { rank: 0 } });
  t.like(differences, [{ function: 'cuCtxSynchronize', count: 2, ranks: [2, 3] }]);
  t.is(differences.length, 1);
});

test('processes without ranks match by what they do, and an extra one is a difference', async (t) => {
  const result = await compare((main, isB) => {
    for (const job of isB ? ['encode', 'spare', 'decode'] : ['decode', 'encode']) {
      launch(initialised(main.process({ command: ['worker', job === 'spare' ? job : '7'] })), job, at(5));
    }
  });
  t.deepEqual(told(result), ['calls 1 a process that uses CUDA, "worker spare", is only in B']);
});

test('unrelated programs get one line, and are not read to their ends', async (t) => {
  const [a, b] = ['solver', 'viewer'].map((name, side) => {
    const main = start({ executable: `/app/${name}`, command: [name] });
    const site = `${name}.cu:5 ${name}`;
    launch(main, name, { site });
    for (let turn = 0; turn < (side ? 1 : 210_000); turn++)
      main.call(side ? 'cuStreamCreate' : 'cuCtxSynchronize', {}, { site });
    return main.trace();
  });
  const { differences, summary } = await diff(a, b);
  t.regex(told({ differences }).join('\n'), /^calls these are unrelated programs, "solver" and "viewer"[^\n]*$/);
  t.false(summary.related);
  t.true(summary.a.calls < 210_000);
});

test('only and ignore select kinds and functions, in either layer', async (t) => {
  const program = (main, isB) => {
    main.call('cuCtxSetLimit', {}, at(4, { result: isB ? 'CUDA_ERROR_NOT_SUPPORTED' : 0 }));
    main.call('cudaDeviceSynchronize', {}, at(5, { nested: () => isB && main.call('cuCtxSynchronize') }));
  };
  const functionsWith = async (options) =>
    (await compare(program, options)).differences.map((each) => `${each.kind} ${each.function}`);
  t.deepEqual(await functionsWith({ only: ['result'] }), ['result cuCtxSetLimit']);
  t.deepEqual(await functionsWith({ only: ['cudaDevice*'] }), ['calls cuCtxSynchronize']);
  t.deepEqual(await functionsWith({ only: ['result', 'cuCtxSynchronize_v2'] }), []);
  t.deepEqual(await functionsWith({ ignore: ['cuCtxSetLimit'] }), ['calls cuCtxSynchronize']);
  const { summary, divergence } = await compare(program, { ignore: ['result', 'finding'] });
  t.is(summary.ignored, 2);
  t.is(divergence.find(({ differs }) => differs).b.function, 'cuCtxSynchronize');
  await t.throwsAsync(compare(program, { only: ['results'] }), { message: /did you mean "result"/ });
});

test("two calls that changed places within a pool's tasks are a difference", async (t) => {
  const result = await compare((main, isB) => {
    const workers = [0, 1].map(() => spawn(main, 'main.cu:10 work'));
    for (let task = 0; task < 6; task++) {
      const worker = workers[task % 2];
      const steps = [
        (site) => launch(worker, 'step', { site }),
        (site) => worker.call('cuCtxSynchronize', {}, { site }),
      ];
      for (const [line, step] of (isB ? steps.reverse() : steps).entries()) step(`main.cu:${11 + line} work`);
    }
  });
  t.deepEqual(told(result), ["calls 11 cuCtxSynchronize comes at another point among its thread's calls x6"]);
});

test('ranks that are large enough for worker threads give the same report as on one thread', async (t) => {
  const [a, b] = [false, true].map((isB) => {
    const ranks = [start({ rank: 0 })];
    ranks.push(initialised(ranks[0].process({ rank: 1 })));
    for (const [rank, main] of ranks.entries()) {
      for (let turn = 0; turn < 30_000; turn++) {
        main.call(
          'cuCtxSetLimit',
          { value: isB && rank === 1 && turn === 20_000 ? 0 : 1 + turn },
          { site: 'main.cu:5' },
        );
      }
    }
    return openTrace(ranks[0].raw());
  });
  t.true(a.processes.every(({ size }) => size > 1 << 20));
  const result = await diff(a, b);
  t.like(result.differences, [{ count: 1, ranks: [1], b: { index: 20_002 } }]);
  // Rules of one's own cannot cross to another thread.
  t.deepEqual(result, await diff(a, b, { rules }));
});

test('an address that passes to another allocation in a loop is another argument', async (t) => {
  const result = await compare((main, isB) => {
    const dptr = allocate(main, 4);
    for (let turn = 0; turn < 4; turn++) {
      if (turn === 2) {
        main.call('cuMemFree', { dptr }, at(5));
        main.call(isB ? 'cuMemAllocManaged' : 'cuMemAlloc', { dptr, bytesize: 1024 }, at(6));
      }
      launch(main, 'step', at(7, { pointers: [dptr] }));
    }
  });
  t.regex(told(result).at(-1), /^calls 7 .* is the device memory from main.cu:6 in A and the managed memory .* x2$/);
});
