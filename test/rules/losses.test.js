// What is still reported when calls are missing.
import { join } from 'node:path';
import test from 'ava';
import { check } from '../../dist/replay/check.js';
import { openTrace } from '../../dist/trace/open.js';
import { packTrace } from '../../dist/trace/pack.js';
import { buildTrace, callsOf } from '../helpers/build-trace.js';
import { folderWith } from '../helpers/folder.js';

const END = Number.POSITIVE_INFINITY;

/** The trace without the calls in the loss's interval, packed and opened again. */
function withLoss(t, { processes }, loss) {
  const losses = [{ reason: 'calls were cut out', ...loss }];
  const cut = processes.map((process) => {
    const cursor = () => {
      const whole = process.cursor();
      const next = () => {
        let entry = whole.next();
        while (entry && entry.start >= loss.from && entry.start < loss.to) entry = whole.next();
        return entry;
      };
      return { next, progress: 0 };
    };
    const changed = { losses, cursor };
    const member = (name) => changed[name] ?? process[name]?.bind?.(process) ?? process[name];
    return new Proxy({}, { get: (_, name) => member(name) });
  });
  const path = join(folderWith(t), 'cut.cutrace');
  packTrace({ processes: cut }, path);
  const opened = openTrace([path]);
  t.deepEqual(opened.processes[0].losses, losses);
  return opened;
}

async function found(trace) {
  const { findings } = await check(trace);
  return findings.map(({ rule, call }) => `${rule} ${call.location?.line}`);
}

test('a hang is explained without the start of its run', async (t) => {
  const trace = openTrace(['traces/programs/hang-behind-free.cutrace']);
  const errorsOf = ({ findings }) =>
    findings.filter(({ severity }) => severity === 'error').map(({ rule, call }) => [rule, call.location.line]);
  const whole = await check(trace);
  t.is(errorsOf(whole).length, 3);
  const launch = callsOf(trace.processes[0]).find(({ fn }) => fn.traits.waits === 'launch');
  for (const to of [1, launch.start]) {
    const cut = await check(withLoss(t, trace, { kind: 'head', from: 0, to }));
    t.deepEqual(errorsOf(cut), errorsOf(whole));
    t.like(cut.summary, { complete: false, divergences: 0 });
    t.is(cut.unfinished[0].threads.length, whole.unfinished[0].threads.length);
  }
});

/** Set-up, then one of each kind of bug, with a pause of innocent calls before, between and after its two halves. */
function buggyRun() {
  const main = buildTrace();
  const pause = () => [0, 1].map(() => main.call('cuMemGetInfo'));
  main.call('cuInit');
  main.call('cuCtxCreate', { dev: 0 });
  main.call('cuMemAlloc', { bytesize: 64 }, { site: 'a.cu:1' });
  pause();
  const [one, two] = [0, 1].map(() => main.call('cuStreamCreate', { Flags: 1 }).phStream);
  const [shared, twice] = [0, 1].map(() => main.call('cuMemAlloc', { bytesize: 64 }, { site: 'a.cu:1' }).dptr);
  const fill = (hStream, site) => main.call('cuMemsetD8Async', { dstDevice: shared, N: 64, hStream }, { site });
  main.call('cuMemFree', { dptr: twice }, { site: 'a.cu:2' });
  fill(one, 'a.cu:3');
  pause();
  fill(two, 'a.cu:4');
  const result = 'CUDA_ERROR_INVALID_VALUE';
  main.call('cuMemFree', { dptr: twice }, { site: 'a.cu:5', result });
  main.call('cuMemFree', { dptr: 0x1234 }, { site: 'a.cu:6', result });
  pause();
  const trace = main.trace();
  const starts = callsOf(trace.processes[0]).flatMap(({ fn, start }) => (fn.name === 'cuMemGetInfo' ? start : []));
  return { trace, at: { before: starts.slice(0, 2), between: starts.slice(2, 4), after: starts.slice(4) } };
}

const [RACE, DOUBLE, UNKNOWN, LEAK] = ['stream-race 4', 'double-free 5', 'free-unknown-pointer 6', 'leak 1'];

test('a whole run has every finding', async (t) => {
  t.deepEqual(await found(buggyRun().trace), [RACE, DOUBLE, UNKNOWN, LEAK]);
});

// A failure whose explanation cannot stand is still a failure.
for (const [title, lossAt, expected] of [
  ['its head', ({ before }) => ({ kind: 'head', from: 0, to: before[1] }), [RACE, DOUBLE, 'api-error 6']],
  ['a gap before the causes', ({ before: [from, to] }) => ({ kind: 'gap', from, to }), [DOUBLE, 'api-error 6']],
  ['a gap after the causes', ({ between: [from, to] }) => ({ kind: 'gap', from, to }), ['api-error 5', 'api-error 6']],
  ['its tail', ({ after }) => ({ kind: 'tail', from: after[0], to: END }), [RACE, DOUBLE, UNKNOWN]],
]) {
  test(`a run that lost ${title} keeps the findings that do not rest on it`, async (t) => {
    const { trace, at } = buggyRun();
    t.deepEqual(await found(withLoss(t, trace, lossAt(at))), expected);
  });
}
