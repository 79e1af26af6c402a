import test from 'ava';
import { diff } from '../../dist/diff/diff.js';
import { isKept, KEPT } from '../../dist/trace/call.js';
import { openTrace } from '../../dist/trace/open.js';
import { callsOf } from '../helpers/build-trace.js';
import { assertSchema } from '../helpers/schemas.js';
import { launch, start } from './runs.js';

/** The trace as a window would hold it that ends at `last`, and begins at `first`: shares of its launches. */
function cut(trace, first, last) {
  const processes = trace.processes.map((process) => {
    const launches = callsOf(process).filter(({ kernel }) => kernel);
    const [from, to] = [first, last].map((share) => launches[Math.floor(share * (launches.length - 1))].start);
    const cursor = () => {
      const whole = process.cursor();
      const next = () => {
        for (let entry = whole.next(); entry && entry.start <= to; entry = whole.next()) {
          if (entry.kind === 'call' && entry.end < from) entry.flags |= KEPT;
          const isNeeded =
            entry.kind === 'call' && (!isKept(entry) || [undefined, 'memory'].includes(entry.fn.traits.category));
          if (entry.start >= from || isNeeded) return entry;
        }
      };
      return { next, progress: 0 };
    };
    const window = { from, to, asked: true, callsLeftOut: 0, progress: [] };
    const own = { window, cursor, ending: { kind: 'running', time: to } };
    const get = (_, key) =>
      own[key] ?? (typeof process[key] === 'function' ? process[key].bind(process) : process[key]);
    return new Proxy(process, { get });
  });
  return { processes };
}

const recorded = (name) => openTrace([`traces/${name}.cutrace`]);

for (const [a, b] of [
  ['pairs/loader.1', 'pairs/loader.2'],
  ['cases/second-sync-per-decode-step', 'cases/second-sync-per-decode-step'],
]) {
  test(`${a} and ${b} are equal wherever they are cut`, async (t) => {
    for (const other of [cut(recorded(b), 0.52, 0.97), cut(recorded(b), 0.11, 0.43), recorded(b)]) {
      const { differences, summary } = await diff(cut(recorded(a), 0.3, 0.8), other);
      t.deepEqual(differences, []);
      t.true(summary.complete && summary.steps.compared >= 5);
    }
  });
}

test('a wait that a recorded program adds to every step is found at its line', async (t) => {
  const name = 'cases/second-sync-per-decode-step';
  const result = await diff(cut(recorded(`${name}.fixed`), 0.2, 0.5), cut(recorded(name), 0.6, 0.9));
  const calls = result.differences.filter(({ kind }) => kind === 'calls');
  t.like(calls, [{ a: null, b: { function: 'cuStreamSynchronize', location: { function: 'Executor::step()' } } }]);
  t.is(calls.length, 1);
  assertSchema(t, 'diff', result);
});

/** It logs every 10 steps, has a grid that grows, and reads on through its data. */
function training(change = () => ({})) {
  const main = start();
  const [data, weights, spare] = [3, 4, 5].map(
    (line) => main.call('cuMemAlloc', { bytesize: 1 << 20 }, { site: `main.cu:${line}` }).dptr,
  );
  for (let step = 0; step < 200; step++) {
    const { block = 32, extra, swap } = change(step);
    launch(main, 'load', { pointers: [data + 64 * step], site: 'main.cu:10' });
    launch(main, 'attend', { pointers: [weights], args: { gridDimX: step + 1, blockDimX: block }, site: 'main.cu:11' });
    if (extra) main.call('cuCtxSynchronize', {}, { site: 'main.cu:12' });
    launch(main, 'update', { pointers: [swap ? spare : weights], site: 'main.cu:13' });
    if (step % 10 === 9) main.call('cuStreamSynchronize', {}, { site: 'main.cu:14' });
  }
  return main.trace();
}

test('occasional steps, and arguments that move on, are no difference', async (t) => {
  for (const last of [0.5, 0.513, 0.531, 0.9]) {
    const { differences, remarks, summary } = await diff(
      cut(training(), 0.07, 0.3),
      cut(training(), last - 0.17, last),
    );
    t.deepEqual(differences, []);
    t.true(summary.steps.compared >= 20);
    t.regex(remarks.join(), /cuLaunchKernel change from step to step/);
  }
});

for (const [what, change, line] of [
  ['another block size beside a growing grid', () => ({ block: 64 }), 11],
  ['another buffer', () => ({ swap: true }), 13],
  ['a new call', () => ({ extra: true }), 12],
  ['a new call in every third step', (step) => ({ extra: step % 3 === 0 }), 12],
]) {
  test(`${what} is found at its line`, async (t) => {
    for (const a of [cut(training(), 0.1, 0.4), training()]) {
      const { differences } = await diff(a, cut(training(change), 0.55, 0.8));
      t.deepEqual(
        differences.map(({ b }) => b?.location.line),
        [line],
      );
    }
  });
}

test('a window without steps is not compared, and says why', async (t) => {
  const { differences, summary } = await diff(training(), cut(training(), 0.5, 0.508));
  t.deepEqual(differences, []);
  t.like(summary, { complete: false, uncompared: ['no steps were found in B'] });
});
