import { availableParallelism } from 'node:os';
import test from 'ava';
import { check } from '../../dist/replay/check.js';
import { isWorthParallel } from '../../dist/replay/parallel.js';
import { rules } from '../../dist/replay/rules/index.js';
import { openTrace } from '../../dist/trace/open.js';
import { buildTrace } from '../helpers/build-trace.js';
import { at, outline, scenario } from './scenario.js';

const invalid = (line, options) => at(line, { result: 'CUDA_ERROR_INVALID_VALUE', ...options });

function freeTwice(p, line) {
  const dptr = p.allocate(4096, line);
  p.main.call('cuMemFree', { dptr }, at(line + 1));
  p.main.call('cuMemFree', { dptr }, invalid(line + 2));
}

test('a bug in a loop is one finding with a count, and at most 100 occurrences', async (t) => {
  const p = scenario();
  for (let step = 0; step < 150; step++) freeTwice(p, 10);
  const { findings } = await p.check();
  t.like(findings, [{ rule: 'double-free', count: 150, occurrences: { length: 100 } }]);
  t.is(findings.length, 1);
});

test('all that follows from one lost context is one finding', async (t) => {
  const p = scenario();
  const [dptr, hStream] = [p.allocate(4096, 5), p.stream()];
  p.main.call('cuCtxDestroy', { ctx: p.context }, at(10));
  p.main.call('cuCtxCreate');
  p.main.call('cuMemsetD8', { dstDevice: dptr, N: 8 }, invalid(11));
  p.main.call('cuStreamDestroy', { hStream }, at(12, { result: 'CUDA_ERROR_CONTEXT_IS_DESTROYED' }));
  p.main.call('cuMemFree', { dptr }, invalid(13));
  t.deepEqual(await p.alarms(), ['use-after-context-loss@11 context-lost@10 created@5 consequence@12 consequence@13']);
});

test('the leak that a failed free leaves is not a finding of its own', async (t) => {
  const p = scenario();
  p.main.call('cuMemFree', { dptr: p.allocate() + 16 }, invalid(10));
  p.main.end('exit');
  t.deepEqual(
    (await p.check()).findings.map(({ rule }) => rule),
    ['free-interior-pointer'],
  );
});

test('a fault confirms the guess about a freed kernel argument', async (t) => {
  const p = scenario();
  const dptr = p.allocate(4096, 5);
  p.main.call('cuMemFree', { dptr }, at(10));
  p.launch(0, 11, { pointers: [dptr] });
  t.is((await p.check()).findings[0].severity, 'warning');
  p.main.call('cuCtxSynchronize', {}, at(12, { result: 'CUDA_ERROR_ILLEGAL_ADDRESS' }));
  const result = await p.check();
  t.deepEqual(outline(result), ['use-after-free@11 destroyed@10 created@5 consequence@12']);
  t.is(result.findings[0].severity, 'error');
});

test('fingerprints survive moved lines and tell two bugs in one function apart', async (t) => {
  const fingerprints = async (shift) => {
    const p = scenario();
    for (const line of [10, 20]) freeTwice(p, line + shift);
    return (await p.check()).findings.map(({ fingerprint }) => fingerprint);
  };
  const original = await fingerprints(0);
  t.is(new Set(original).size, 2);
  t.deepEqual(await fingerprints(35), original);
});

test('nothing is concluded about the time after a loss', async (t) => {
  const p = scenario();
  freeTwice(p, 10);
  p.main.call('cuMemFree', { dptr: 0x7000_0000 }, invalid(20));
  p.main.wait(1000).lose();
  freeTwice(p, 30);
  const result = await p.check();
  t.false(result.summary.complete);
  t.deepEqual(outline(result), ['double-free@12 destroyed@11 created@10', 'free-unknown-pointer@20']);
});

test('ranks give one finding, the same on worker threads as in turn', async (t) => {
  const first = buildTrace({ rank: 0 });
  for (const [rank, main] of [first, first.process({ rank: 1 }), first.process({ rank: 2 })].entries()) {
    const p = scenario({}, main);
    // Distinct sizes and gaps keep the trace from compressing to less than is worth a worker.
    for (let step = 1; step < 40_000; step++) {
      const dptr = p.allocate(1 + ((step * 2_654_435_761) % 1_000_003));
      main.wait((step * 7919) % 50_000).call('cuMemFree', { dptr });
    }
    if (rank !== 1) freeTwice(p, 10);
  }
  const trace = openTrace([first.pack()]);
  const inTurn = { rules: rules.map((rule) => ({ ...rule })) };
  t.deepEqual([isWorthParallel(trace, {}), isWorthParallel(trace, inTurn)], [availableParallelism() > 1, false]);
  const result = await check(trace);
  t.like(result.findings, [{ rule: 'double-free', count: 2, ranks: [0, 2] }]);
  t.deepEqual(result, await check(trace, inTurn));
});
