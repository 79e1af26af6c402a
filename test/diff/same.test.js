// What differs between equal runs, each beside the nearest change that does count.
import test from 'ava';
import { diff } from '../../dist/diff/diff.js';
import { compare, launch, library, MS, spawn, start, told } from './runs.js';

const NOT_READY = 'CUDA_ERROR_NOT_READY';

test('another version of a function is the same function', async (t) => {
  const result = await compare((main, isB) => {
    main.call(isB ? 'cuCtxSynchronize_v2' : 'cuCtxSynchronize', {}, { site: 'main.cu:5' });
    main.call(isB ? 'cuCtxCreate_v4' : 'cuCtxCreate_v2', { flags: 4 }, { site: 'main.cu:6' });
  });
  t.deepEqual(told(result), []);
});

test('a renamed function, and a binary that is stripped or rebuilt, make the same calls', async (t) => {
  for (const siteInB of [(line) => `other.cu:${line} renamed`, (line) => ({ offset: 0x9000 + 7 * line })]) {
    const result = await compare((main, isB) => {
      const at = (line) => ({ site: isB ? siteInB(line) : `main.cu:${line} work` });
      const buffers = [5, 6].map((line) => main.call('cuMemAlloc', { bytesize: 512 }, at(line)).dptr);
      launch(main, `_ZN40_GLOBAL__N__${isB ? '1234abcd' : '9876fedc'}_7_main_cu_5fe1a2b34stepEPf`, {
        ...at(7),
        pointers: buffers,
      });
      for (const dptr of buffers) main.call('cuMemFree', { dptr }, at(8));
    });
    t.deepEqual(told(result), []);
  }
});

test('free memory, elapsed time, versions and the slot of a device are not results', async (t) => {
  const result = await compare((main, isB) => {
    const [hStart, hEnd] = [0, 1].map(() => main.call('cuEventCreate').phEvent);
    main.call('cuMemGetInfo', { free: isB ? 100 : 200, total: 1000 });
    main.call('cuEventElapsedTime', { pMilliseconds: isB ? 1.5 : 2.5, hStart, hEnd });
    main.call('cuDriverGetVersion', { driverVersion: isB ? 13020 : 13000 });
    main.call('cuDeviceGetAttribute', { attrib: 33, pi: isB ? 4 : 5 });
  });
  t.deepEqual(told(result), []);
});

test('a temporary file may have any name, and another file may not', async (t) => {
  const loading = (names) => (main, isB) =>
    main.call('cuModuleLoad', { fname: names[Number(isB)] }, { site: 'main.cu:5' });
  t.deepEqual(told(await compare(loading(['/tmp/tmpk2j4.cubin', '/tmp/tmp9x_a.cubin']))), []);
  t.deepEqual(told(await compare(loading(['/a/fast.cubin', '/b/fast.cubin']))), []);
  t.deepEqual(told(await compare(loading(['fast.cubin', 'safe.cubin']))), [
    'calls 5 cuModuleLoad has other arguments: fname is fast.cubin in A and safe.cubin in B',
  ]);
});

test("a structure's padding may hold any stale pointer", async (t) => {
  const result = await compare((main, isB) => {
    const buffers = [5, 6].map((line) => main.call('cuMemAlloc', { bytesize: 512 }, { site: `main.cu:${line}` }).dptr);
    const kernel = { name: 'step', paramOffsets: [0], paramSizes: [16] };
    launch(main, 'step', { site: 'main.cu:7', kernel, pointers: [buffers[0], buffers[Number(isB)]] });
  });
  t.deepEqual(told(result), []);
});

test("a caching allocator's blocks may lie anywhere", async (t) => {
  const result = await compare((main, isB) => {
    const segments = [0, 1].map(
      () => main.call('cuMemAlloc', { bytesize: 1 << 21 }, { site: library('grow', 3) }).dptr,
    );
    const block = isB ? segments[0] : segments[1] + 512;
    main.call('cuMemsetD8Async', { dstDevice: block, N: 16 }, { site: library('zero', 4) });
    launch(main, 'add', { site: library('add', 5), pointers: [block] });
  });
  t.deepEqual(told(result), []);
});

test('whichever thread comes first may initialise', async (t) => {
  const result = await compare((main, isB) => {
    const backward = spawn(main, library(['bind', 'engine']));
    const [thread, site] = isB ? [backward, library(['load', 'engine'])] : [main, library('load', 3)];
    thread.call('cuModuleLoadData', {}, { site });
    for (let step = 0; step < 4; step++) {
      launch(main, 'forward', { site: library('forward', 5) });
      launch(backward, 'backward', { site: library(['backward', 'engine']) });
    }
  });
  t.deepEqual(told(result), []);
});

test('a polling loop may turn any number of times, with what it does meanwhile', async (t) => {
  const polling = (copiesAfterwards) => (main, isB) => {
    const { dptr } = main.call('cuMemAlloc', { bytesize: 8 }, { site: 'main.cu:4' });
    const copy = (line) =>
      main.call('cuMemcpyDtoHAsync', { srcDevice: dptr, ByteCount: 8 }, { site: `main.cu:${line}` });
    for (let turn = 0; turn < (isB ? 9 : 2); turn++) {
      main.call('cuStreamQuery', {}, { site: 'main.cu:5', result: NOT_READY });
      copy(6);
    }
    main.call('cuStreamQuery', {}, { site: 'main.cu:5' });
    if (isB && copiesAfterwards) copy(7);
  };
  const same = await compare(polling(false));
  t.deepEqual(told(same), []);
  t.regex(same.remarks[0], /cuMemcpyDtoHAsync calls differs, as polling loops/);
  t.like(await compare(polling(true)), { differences: [{ kind: 'calls', function: 'cuMemcpyDtoHAsync' }] });
});

test("a library's pool of events may grow, but not without bound", async (t) => {
  const growing = (eventsInB) => (main, isB) => {
    for (let made = 0; made < (isB ? eventsInB : 3); made++)
      main.call('cuEventCreate', {}, { site: library('borrow', 4) });
  };
  t.deepEqual(told(await compare(growing(20))), []);
  t.deepEqual(told(await compare(growing(200), { only: ['calls'] })), ['calls 4 cuEventCreate is added in B x197']);
});

test('more workers may share the same work, but not do more of it', async (t) => {
  const pool = (tasksOf) => (main, isB) => {
    const workers = Array.from({ length: isB ? 4 : 2 }, () => spawn(main, 'main.cu:10 worker'));
    for (const worker of workers) worker.call('cuStreamCreate', {}, { site: 'main.cu:11 worker' });
    for (let task = 0; task < tasksOf(workers); task++) {
      launch(workers[task % workers.length], 'task', { site: 'main.cu:12 worker' });
    }
  };
  t.deepEqual(told(await compare(pool(() => 12))), []);
  t.deepEqual(told(await compare(pool(({ length }) => 3 * length))), [
    'calls 10 a loop runs longer in B: it makes the calls of 3 call sites 2 times as often x10',
  ]);
});

/** A library times each kernel, for line 4 of a script. Then it launches one of two kernels three times. */
function timing({ kernels = ['tiled', 'split'], lineOfReading = 4, beforeReading } = {}) {
  return (main, isB) => {
    const [hStart, hEnd] = [0, 1].map(() => main.call('cuEventCreate', {}, { site: library('timer', 4) }).phEvent);
    for (const kernel of kernels) {
      main.call('cuEventRecord', { hEvent: hStart }, { site: library(['start', 'tune'], 4) });
      launch(main, kernel, { site: library(['trial', 'tune'], 4) });
      main.call('cuEventRecord', { hEvent: hEnd }, { site: library(['stop', 'tune'], 4) });
      if (beforeReading) launch(main, 'fill', { site: library(beforeReading, 4) });
      main.call('cuEventElapsedTime', { hStart, hEnd }, { site: library(['read', 'tune'], lineOfReading) });
    }
    for (let step = 0; step < 3; step++) launch(main, isB ? 'split' : 'tiled', { site: library('gemm', 8) });
  };
}

test("a library's autotuning may choose other kernels, and clear a cache between its trials", async (t) => {
  for (const options of [{}, { beforeReading: ['clear', 'tune'] }]) {
    const tuned = await compare(timing(options));
    t.deepEqual(told(tuned), []);
    t.regex(tuned.remarks[0], /chose kernels by timing them/);
  }
});

for (const [measuring, options] of [
  ['the script reads the time', { lineOfReading: 5 }],
  ['the work goes on before the time is read', { beforeReading: 'optimise' }],
  ['the same work is timed again and again', { kernels: ['tiled', 'tiled'] }],
]) {
  test(`it is no autotuning if ${measuring}`, async (t) => {
    t.deepEqual(told(await compare(timing(options))), [
      'calls 8 cuLaunchKernel launches tiled in A, but split in B x3',
    ]);
  });
}

test('a call that is slow behind short work is no wait, unless the time is missing from a later one', async (t) => {
  const destroying = (msOfContext, msSaved) => (main, isB) => {
    main.call('cuCtxCreate', {}, { site: 'main.cu:3', duration: msOfContext * MS });
    const hStream = main.call('cuStreamCreate', {}, { site: 'main.cu:4' }).phStream;
    launch(main, 'step', { site: 'main.cu:5' });
    main.call('cuStreamDestroy', { hStream }, { site: 'main.cu:6', duration: isB ? 100 * MS : 5000 });
    main.call('cuCtxSynchronize', {}, { site: 'main.cu:7', duration: 5000 + (isB ? 0 : msSaved * MS) });
  };
  for (const msOfContext of [150, 3000]) {
    t.deepEqual(told(await compare(destroying(msOfContext, 0))), []);
    t.regex(told(await compare(destroying(msOfContext, 100))).join(), /^blocking 6 cuStreamDestroy now blocks/);
  }
});

test('a static and a shared runtime are compared by their driver calls', async (t) => {
  const result = await compare((main, isB) => {
    const allocate = () => main.call('cuMemAlloc', { bytesize: 64 }, { site: 'main.cu:5', byRuntime: true });
    if (isB) main.call('cudaMalloc', { size: 64 }, { site: 'main.cu:5', nested: allocate });
    else allocate();
  });
  t.deepEqual(told(result), []);
  t.regex(result.remarks[0], /only the driver's calls were compared/);
});

test('a stall that is just over the threshold in one run and just under in the other is no difference', async (t) => {
  const result = await compare((main, isB) => {
    const { dptr } = main.call('cuMemAlloc', { bytesize: 64 }, { site: 'main.cu:4' });
    launch(main, 'long', { site: 'main.cu:5' });
    main.call('cuMemFree', { dptr }, { site: 'main.cu:6', duration: (isB ? 25 : 15) * MS });
  });
  t.deepEqual(told(result), []);
});

test('a call that a normal exit interrupts is no crash', async (t) => {
  const result = await compare((main, isB) => {
    spawn(main, 'main.cu:9 watch').call('cuCtxSynchronize', {}, { site: 'main.cu:10 watch', returns: !isB });
  });
  t.deepEqual(told(result), []);
});

test('the main thread may join a pool, and get as many tasks as before but other ones', async (t) => {
  const result = await compare((main, isB) => {
    const worker = spawn(main, ['main.cu:10 work', 'main.cu:30 start']);
    for (let task = 0; task < 8; task++) {
      const [thread, caller] = task % 2 === Number(isB) ? [main, 'main.cu:40 main'] : [worker, 'main.cu:30 start'];
      launch(thread, 'task', { site: ['main.cu:12 work', caller], args: { gridDimX: 1 + task } });
    }
  });
  t.deepEqual(told(result), []);
});

test('a compiler may lay calls out in another order', async (t) => {
  const result = await compare((main, isB) => {
    const offsets = isB ? [0x300, 0x200] : [0x100, 0x180];
    for (const [at, offset] of offsets.entries())
      main.call('cuMemAlloc', { bytesize: 64 << at }, { site: { function: 'main', offset } });
  });
  t.deepEqual(told(result), []);
});

test('nor is a load that is slow in both runs, and slow enough to be a stall in one', async (t) => {
  const loading = (msInA) => (main, isB) => {
    launch(main, 'short', { site: library('add', 4) });
    main.call('cuModuleLoadData', {}, { site: 'main.cu:5', duration: (isB ? 400 : msInA) * MS });
  };
  t.deepEqual(told(await compare(loading(150))), []);
  t.like(await compare(loading(1)), { differences: [{ rule: 'lazy-load-stall' }] });
});

test('a helper may take a share of the tasks, but a thread that only sets itself up is new', async (t) => {
  const helping = (tasksOfHelper) => (main, isB) => {
    const crew = [[main, 'main.cu:40 main'], ...(isB ? [[main.thread(), 'main.cu:30 start']] : [])];
    const at = (line, [, caller]) => ({ site: [`main.cu:${line} work`, caller], context: main.context });
    for (const member of crew) member[0].call('cuStreamCreate', {}, at(11, member));
    for (let task = 0; task < 6; task++) {
      const member = task < tasksOfHelper ? crew.at(-1) : crew[0];
      launch(member[0], 'task', at(12, member));
    }
  };
  t.deepEqual(told(await compare(helping(3))), []);
  t.deepEqual(told(await compare(helping(0))), ['calls 11 cuStreamCreate is added in B']);
});

test('many slow allocations are no wait, but as many slow frees are', async (t) => {
  const slowIn = (name) => (main, isB) => {
    const timed = (own, line) => ({ site: `main.cu:${line}`, duration: isB && own === name ? 8 * MS : 1000 });
    for (let step = 0; step < 12; step++) {
      launch(main, 'step', { site: 'main.cu:4' });
      const { dptr } = main.call('cuMemAlloc', { bytesize: 8 }, timed('cuMemAlloc', 5));
      main.call('cuMemFree', { dptr }, timed('cuMemFree', 6));
    }
  };
  t.deepEqual(told(await compare(slowIn('cuMemAlloc'), { only: ['blocking'] })), []);
  t.like(await compare(slowIn('cuMemFree'), { only: ['blocking'] }), { differences: [{ function: 'cuMemFree' }] });
});

test('format 1 lacks the size of imported memory, and so cannot place a pointer into it', async (t) => {
  const run = (size, offset) => {
    const main = start();
    const { pdptr } = main.call('cuIpcOpenMemHandle', { size }, { site: 'main.cu:4' });
    main.call('cuMemcpyDtoH', { srcDevice: pdptr + offset, ByteCount: 1 }, { site: 'main.cu:5' });
    return main.trace();
  };
  const old = run(0, 2 << 20);
  const opener = old.processes[0].functions.find(({ name }) => name === 'cuIpcOpenMemHandle');
  opener.params.pop();
  t.deepEqual(told(await diff(old, run(4 << 20, 2 << 20))), []);
  t.regex(told(await diff(run(4 << 20, 64), run(4 << 20, 128))).join(), /128 bytes into another process's memory/);
});
