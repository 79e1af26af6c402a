// Several runs a side.
import test from 'ava';
import { studentTails, welch } from '../../dist/diff/compare/statistics.js';
import { diff } from '../../dist/diff/diff.js';
import { openTrace } from '../../dist/trace/open.js';
import { compareRepeats, launch, start, told } from './runs.js';

const synchronise = (main, times, line) => {
  for (let turn = 0; turn < times; turn++) main.call('cuCtxSynchronize', {}, { site: `main.cu:${line} at${line}` });
};

test('what varies within a side is noise, and the rest is not', async (t) => {
  const result = await compareRepeats(3, (main, isB, run) => {
    synchronise(main, 10 + 2 * run + Number(isB), 5);
    launch(main, 'step', { site: 'main.cu:6', args: { gridDimX: 1 + 2 * run + Number(isB) } });
    main.call('cuMemAlloc', { bytesize: isB ? 64 : 32 }, { site: 'main.cu:7' });
  });
  t.deepEqual(told(result), ['calls 7 cuMemAlloc has other arguments: bytesize is 32 in A and 64 in B']);
  t.like(result.summary, { noise: 2, a: { runs: 3 }, b: { runs: 3 } });
});

test('counts that vary still differ where the sides are far apart', async (t) => {
  const { differences } = await compareRepeats(3, (main, isB, run) => synchronise(main, (isB ? 100 : 10) + run, 5));
  t.like(differences, [{ kind: 'calls', function: 'cuCtxSynchronize' }]);
});

test('a failure in only some runs of a side is noise, as a result and as a finding', async (t) => {
  const failing = (runs) => (main, isB, run) =>
    main.call('cuCtxSetLimit', {}, { site: 'main.cu:5', result: isB && run < runs ? 'CUDA_ERROR_NOT_SUPPORTED' : 0 });
  t.deepEqual(told(await compareRepeats(3, failing(2))), []);
  t.like((await compareRepeats(3, failing(3))).differences, [{ kind: 'result' }, { kind: 'finding' }]);
});

/** Each side has one duration of a launch for each run. */
function timing(ofA, ofB) {
  return compareRepeats(ofA.length, (main, isB, run) => {
    const duration = (isB ? ofB : ofA)[run];
    for (let turn = 0; turn < 500; turn++) launch(main, 'step', { site: 'main.cu:5', duration });
  });
}

test('timing differs only where it is both significant and large', async (t) => {
  const usual = [20_000, 20_400, 19_700, 20_100];
  const times = (factor) => usual.map((duration) => duration * factor);
  t.regex(
    told(await timing(usual, times(2))).join(),
    /^timing 5 cuLaunchKernel is 2.0 times slower in B: typically 20.0 µs a call in A/,
  );
  t.deepEqual(told(await timing(usual, times(1.15))), []);
  t.deepEqual(told(await timing(usual, [21_000, 90_000, 19_000, 60_000])), []);
});

test('with one run a side, timing is a remark', async (t) => {
  const { differences, remarks } = await timing([20_000], [40_000]);
  t.deepEqual(differences, []);
  t.regex(remarks.join(), /^At main.cu:5, cuLaunchKernel is 2.0 times slower in B.*\(500 calls\)\.$/);
});

test('files of other ranks are parts of one run', async (t) => {
  const side = () => openTrace([0, 1, 0, 1].map((rank) => start({ rank }).pack()));
  t.like((await diff(side(), side())).summary, { a: { runs: 2, processes: 2 }, complete: true });
});

test("the tails of Student's distribution are those of the tables", (t) => {
  const critical = [
    [12.706, 1, 0.05],
    [4.303, 2, 0.05],
    [5.841, 3, 0.01],
    [2.306, 8, 0.05],
    [3.25, 9, 0.01],
    [3.646, 30, 0.001],
  ];
  for (const [value, freedom, chance] of critical) t.true(Math.abs(studentTails(value, freedom) / chance - 1) < 0.002);
  t.is(welch([1, 2, 3], [3, 2, 1]), 1);
  t.true(Math.abs(welch([1, 2, 3], [4, 5, 6]) - 0.0213) < 0.0001);
});
