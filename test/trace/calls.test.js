import test from 'ava';
import { BY_RUNTIME, exactArg, NO_RESULT } from '../../dist/trace/call.js';
import { limits } from '../../dist/trace/limits.js';
import { openTrace } from '../../dist/trace/open.js';
import { buildTrace, callsOf, entriesOf } from '../helpers/build-trace.js';
import { buildLong } from './sample.js';

const containers = { raw: (main) => openTrace(main.raw()).processes[0], packed: (main) => main.trace().processes[0] };

for (const [container, read] of Object.entries(containers)) {
  test(`${container}: threads are merged by start, across chunks and blocks`, (t) => {
    const calls = callsOf(read(buildLong(6000, 5)));
    t.is(calls.length, 6000);
    t.true(calls.every((call, at) => call.index === at && call.thread.id === 1 + ((at >> 1) % 5)));
    t.true(
      calls.every(
        (call, at) => at % 2 === 1 || (call.args[1] === at / 2 + 1 && call.end - call.start === 1000 + at / 2),
      ),
    );
  });

  test(`${container}: calls of one thread at one instant keep their order`, (t) => {
    const main = buildTrace();
    for (let dptr = 0; dptr < 1000; dptr++) main.call('cuMemFree', { dptr }, { at: 5, duration: 0 });
    t.true(callsOf(read(main)).every((call, at) => call.args[0] === at));
  });

  test(`${container}: a parent holds while its children fill later chunks and other threads cut in`, (t) => {
    const main = buildTrace();
    const other = main.thread();
    const nested = () => {
      for (let child = 0; child < 500; child++) {
        main.call('cuMemFree');
        other.call('cuInit');
      }
    };
    const { end } = main.call('cudaDeviceReset', {}, { nested });
    main.call('cuCtxSynchronize');
    const [outer, ...rest] = callsOf(read(main));
    t.is(outer.end, end);
    t.true(rest.every((call) => call.parent === (call.fn.name === 'cuMemFree' ? outer : undefined)));
    t.is(rest.filter((call) => call.flags === BY_RUNTIME).length, 500);
  });

  test(`${container}: values are in the signature's order, signed or floating by type, and exact`, (t) => {
    const main = buildTrace();
    main.call('cuMemAlloc', { dptr: 0x7f12_3456_7800, bytesize: 2n ** 64n - 1n });
    main.call('cuDeviceGet', { device: -2, ordinal: -1 });
    main.call('cuEventElapsedTime', { pMilliseconds: 0.25 });
    main.call('cuLaunchKernel', {}, { pointers: [16, 2n ** 63n + 1n] });
    main.call('cuLaunchKernel', {}, { pointers: [16, 2n ** 63n + 2n] });
    const [alloc, device, elapsed, launch, similar] = callsOf(read(main));
    t.deepEqual([alloc.args[0], exactArg(alloc, 1)], [0x7f12_3456_7800, 2n ** 64n - 1n]);
    t.deepEqual(device.args, [-2, -1]);
    t.is(elapsed.args[0], 0.25);
    t.deepEqual(launch.items.slice(0, 3), [0, 16, 8]);
    t.is(exactArg(launch, launch.args.length + 3), 2n ** 63n + 1n);
    t.is(exactArg(similar, similar.args.length + 3), 2n ** 63n + 2n);
  });

  test(`${container}: a call that never returned has no end and no result`, (t) => {
    const main = buildTrace();
    main.call('cuMemAlloc', { bytesize: 8 }, { returns: false });
    t.like(callsOf(read(main))[0], { end: Number.POSITIVE_INFINITY, result: NO_RESULT, args: [0, 8] });
  });

  test(`${container}: each NVTX domain pops its own ranges, and an unmatched end is passed over`, (t) => {
    const main = buildTrace();
    main.pop().endRange(77).push('outer').push('library', { domain: 9 }).call('cuInit');
    main.pop().call('cuInit');
    main.pop({ domain: 9 }).call('cuInit');
    main.thread().push('elsewhere');
    main.call('cuInit');
    const process = read(main);
    const calls = callsOf(process);
    t.deepEqual(
      calls.map((call) => call.range?.name),
      ['library', 'library', undefined, undefined],
    );
    t.is(calls[0].range.parent.name, 'outer');
    const ends = entriesOf(process).filter(({ kind }) => kind === 'rangeEnd');
    t.deepEqual(
      ends.map(({ range }) => range.name),
      ['outer', 'library'],
    );
  });

  test(`${container}: pushes past the limit are ignored together with their pops`, (t) => {
    const main = buildTrace();
    for (let depth = 1; depth <= limits.rangeDepth + 5; depth++) main.push(`depth ${depth}`);
    for (let pops = 0; pops < 6; pops++) main.pop();
    main.call('cuInit');
    t.is(callsOf(read(main))[0].range.name, `depth ${limits.rangeDepth - 1}`);
  });

  test(`${container}: equal frames are one object, and an undefined site is empty`, (t) => {
    const main = buildTrace();
    main.call('cuInit', {}, { site: ['a.cu:1', 'main.cu:9', 'train.py:4'] });
    main.call('cuInit', {}, { site: ['b.cu:1', 'main.cu:9', 'model.py:2', 'train.py:4'] });
    const process = read(main);
    t.is(process.site(1).native[1], process.site(2).native[1]);
    t.is(process.site(1).python[0], process.site(2).python[1]);
    t.deepEqual(process.site(3), { native: [], python: [] });
  });

  test(`${container}: progress rises from 0 to 1`, (t) => {
    const cursor = read(buildLong(3000)).cursor();
    const seen = [cursor.progress];
    while (cursor.next()) seen.push(cursor.progress);
    t.deepEqual([seen[0], cursor.progress], [0, 1]);
    t.true(seen.every((progress, at) => progress >= (seen[at - 1] ?? 0) && progress <= 1));
    t.true(seen[1500] > 0.3 && seen[1500] < 0.7);
  });

  test(`${container}: a cursor from a time gives all that starts then or later, and skips some of the rest`, (t) => {
    const process = read(buildLong(4000, 1));
    const all = callsOf(process).map((call) => call.start);
    const recent = callsOf({ cursor: () => process.cursor(all[3900]) }).map((call) => call.start);
    t.deepEqual(recent.slice(-100), all.slice(-100));
    t.true(recent.length < all.length);
  });
}
