import test from 'ava';
import { Sources } from '../../dist/report/sources.js';
import { collectStats } from '../../dist/report/stats/stats.js';
import { statsLines } from '../../dist/report/stats/text.js';
import { render } from '../../dist/report/text.js';
import { buildTrace } from '../helpers/build-trace.js';
import { assertSchema } from '../helpers/schemas.js';

const MS = 1e6;
const MIB = 1 << 20;

const main = buildTrace({
  properties: { 'driver.version': '580.1', 'runtime.version': '12080', 'env.CUDA_LAUNCH_BLOCKING': '0' },
  devices: [{ name: 'Card', memory: 1024 * MIB }],
});
main.call('cuInit');
main.call('cuCtxCreate', {}, { duration: 500 * MS, site: 'train.py:1' });
const big = main.call('cuMemAlloc', { bytesize: 8 * MIB }, { site: 'train.py:2' });
main.call('cuMemFree', { dptr: big.dptr }, { duration: 90 * MS, site: 'train.py:3' });
main.call('cuMemAlloc', { bytesize: MIB }, { site: 'train.py:2' });
main.call('cuMemAlloc', { bytesize: 2 ** 40 }, { result: 'CUDA_ERROR_OUT_OF_MEMORY', site: 'train.py:2' });
for (const duration of [10 * MS, 30 * MS]) {
  main.call('cuLaunchKernel', { f: 0x10 }, { kernel: 'step', site: 'train.py:4' });
  const nested = () => main.call('cuStreamSynchronize', {}, { duration, site: 'train.py:5' });
  main.call('cudaStreamSynchronize', {}, { nested, site: 'train.py:5' });
}
main.call('cuStreamQuery', {}, { result: 'CUDA_ERROR_NOT_READY', repeats: 9, site: 'train.py:6' });
main.count('cuCtxGetDevice', 100, 5);

const trace = main.trace();
const text = (stats) =>
  Array.from(statsLines(stats, { sources: new Sources(), top: 20 }), (line) => render(line)).join('\n');

test('functions count logged calls, queries, repeated polls and the recorder itself', (t) => {
  const byName = Object.fromEntries(collectStats(trace).functions.map((each) => [each.name, each]));
  t.like(byName, {
    cuMemAlloc: { calls: 3, errors: 1, domain: 'driver' },
    cuStreamSynchronize: { calls: 2, totalMs: 40, worstMs: 30 },
    cudaStreamSynchronize: { calls: 2, domain: 'runtime' },
    cuStreamQuery: { calls: 10, errors: 0, counted: 9 },
    cuCtxGetDevice: { calls: 105, counted: 100, byRecorder: 5 },
  });
});

test('memory keeps a peak that was shorter than a span of the timeline', (t) => {
  const { peak, atEnd, timeline } = collectStats(trace).processes[0].memory;
  t.deepEqual([peak.device, atEnd.device], [8 * MIB, MIB]);
  t.deepEqual([...new Set(timeline.map(({ device }) => device))], [0, 8 * MIB, MIB]);
});

test('lines rank by waiting, which a slow call with nothing to wait for is not', (t) => {
  const stats = collectStats(trace, { bySite: true });
  assertSchema(t, 'stats', stats);
  t.like(stats.sites[0], {
    location: { line: 5 },
    functions: ['cudaStreamSynchronize'],
    calls: 2,
    waitedMs: 40,
    worstMs: 30,
  });
  t.deepEqual(
    stats.sites.filter(({ waitedMs }) => waitedMs > 0).map(({ location }) => location.line),
    [5, 6],
  );
  t.regex(text(stats), /\n40\.0 ms .*train\.py:5 +cudaStreamSynchronize /);
});

test('the text names the environment', (t) => {
  const printed = text(collectStats(trace));
  t.regex(
    printed,
    /driver 580\.1, runtime 12\.8\n.*Card \(1 GiB\)\n.*CUDA_LAUNCH_BLOCKING=0\n.*8 MiB at peak, 1 MiB at/,
  );
  t.regex(printed, /127 calls: 13 logged, 109 only counted .*, 5 made by the recorder/);
});
