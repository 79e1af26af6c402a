import test from 'ava';
import { selectProcess, selectProcesses } from '../../dist/report/processes.js';
import { stateLines } from '../../dist/report/replay/state.js';
import { stepLines } from '../../dist/report/replay/steps.js';
import { contextStory, pointerStory } from '../../dist/report/replay/story.js';
import { describeCalls } from '../../dist/report/show.js';
import { Sources } from '../../dist/report/sources.js';
import { render } from '../../dist/report/text.js';
import { buildTrace } from '../helpers/build-trace.js';
import { assertSchema } from '../helpers/schemas.js';

const main = buildTrace();
main.call('cuInit');
const { pctx } = main.call('cuCtxCreate', {}, { site: 'main.cu:1' });
const { dptr } = main.call('cuMemAlloc', { bytesize: 4096 }, { site: 'main.cu:2' });
const launch = () =>
  main.call('cuLaunchKernel', { f: 0x10 }, { kernel: 'fill', pointers: [dptr + 8], site: 'main.cu:3' });
const launches = [launch(), launch(), launch()];
const worker = main.thread({ name: 'worker' });
worker.call('cuCtxPushCurrent', { ctx: pctx }, { site: 'worker.cu:1' });
const sync = worker.call('cuCtxSynchronize', {}, { duration: 10_000, overlap: true, site: 'worker.cu:2' });
const other = main.call('cuMemAlloc', { bytesize: 8 }, { site: 'main.cu:4' });
main.wait(10_000).call('cuCtxDestroy', { ctx: pctx }, { site: 'main.cu:5' });
main.call('cuCtxCreate', {}, { site: 'main.cu:6' });
const stale = main.call('cuMemFree', { dptr }, { result: 'CUDA_ERROR_INVALID_VALUE', site: 'main.cu:7' });
const hung = main.call('cuStreamSynchronize', {}, { returns: false });
main.end('abrupt');

const trace = main.trace();
const scope = { trace, process: trace.processes[0], sources: new Sources() };
const address = `0x${dptr.toString(16)}`;
const text = (lines) => Array.from(lines, (line) => render(line).replace(/ +/g, ' ').trim()).join('\n');
const indexesIn = (story) => Array.from(story.matchAll(/^(\d+) /gm), ([, index]) => Number(index));

test('calls are described as the schema says', (t) => {
  for (const call of describeCalls(scope.process)) assertSchema(t, 'call', call);
});

test('filters combine', (t) => {
  const indexes = (filter) => Array.from(describeCalls(scope.process, filter), ({ index }) => index);
  t.deepEqual(indexes({ functions: ['cumem*'] }), [2, other.index, stale.index]);
  t.deepEqual(indexes({ functions: ['cuMemAlloc_v2', 'cuInit'], range: { first: 0, last: 2 } }), [0, 2]);
  t.deepEqual(indexes({ threads: ['worker'] }), [6, 7]);
  t.deepEqual(indexes({ threads: ['2'], range: { first: 7, last: Number.POSITIVE_INFINITY } }), [7]);
  t.deepEqual(indexes({ failed: true }), [stale.index, hung.index]);
});

test('stepping shows predictions, changes, and where an interrupted call returns', (t) => {
  const steps = text(stepLines(scope, { first: 2, last: stale.index }));
  t.true(steps.includes(`at main.cu:2\npredicted success\n+ 4 KiB of device memory at ${address} in context 1\n`));
  t.regex(steps, /main\.cu:4\n(.*\n){2}\.\.\. call 7, cuCtxSynchronize on thread 2, returns\n> work on .* is complete/);
  t.regex(steps, /predicted CUDA_ERROR_INVALID_VALUE: 4 KiB .* died with context 1 in call 9$/);
});

test('the state at a call has its threads, memory and pending work', (t) => {
  const state = text(stateLines(scope, other.index));
  t.true(state.includes(`thread 2 "worker" context 1 inside cuCtxSynchronize (call ${sync.index})`));
  t.true(state.includes(`${address} 4 KiB device memory context 1 call 2 at main.cu:2`));
  t.is(state.match(/^kernel fill call \d at main\.cu:3$/gm).length, launches.length);
  t.regex(text(stateLines(scope, sync.index)), /Work that is not known to be complete\nnone$/);
});

test('the state at a call that never returned is the last one', (t) => {
  t.regex(text(stateLines(scope, hung.index)), /at the end of the trace:.*context 1 \(dead\).*destroyed by call 9/s);
  t.throws(() => stateLines(scope, 99), { message: 'there is no call 99: the process has 13 calls, numbered from 0' });
});

test("an address's story folds repeats and leaves out other memory", (t) => {
  const story = text(pointerStory(scope, dptr + 100));
  t.deepEqual(indexesIn(story), [2, 3, 9, stale.index]);
  t.regex(story, /and 2 more like it, up to call 5/);
  t.notRegex(story, /8 B/);
  t.throws(() => [...pointerStory(scope, 0x1234)], { message: 'no call has to do with 0x1234' });
});

test("a context's story is one generation's", (t) => {
  t.deepEqual(indexesIn(text(contextStory(scope, 1))), [1, 2, 3, 6, 8, 7, 9, stale.index]);
  t.regex(text(contextStory(scope, 2)), /\nAt the end of the trace, context 2 is still live\.$/);
  t.throws(() => [...contextStory(scope, 3)], { message: /the process has 2 contexts/ });
});

test('a process is chosen by id, rank or pid', (t) => {
  const first = buildTrace({ id: 'a', rank: 0, pid: 1 });
  first.call('cuInit');
  first.process({ id: 'b', rank: 1, pid: 50 }).call('cuInit');
  const job = first.trace();
  t.deepEqual(
    ['a', '1', '50'].map((name) => selectProcess(job, name).info.id),
    ['a', 'b', 'b'],
  );
  t.throws(() => selectProcess(job), { message: /^choose one process with --process: rank 0, / });
  t.throws(() => selectProcesses(job, '7'), { message: /^no process has the rank, pid or id 7/ });
});
