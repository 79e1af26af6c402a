// What must hold of the model for any program. CUTRACE_FUZZ_RUNS asks for a longer run, from a random seed.
import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { check } from '../../dist/replay/check.js';
import { Replay } from '../../dist/replay/replay.js';
import { faultyPrograms, legalPrograms, schedules, threadsOf } from './programs.js';
import { simulate, traceOf } from './simulation.js';

const longRun = Number(process.env.CUTRACE_FUZZ_RUNS);
const settings = longRun ? { numRuns: longRun } : { numRuns: 50, seed: 1 };

const layouts = fc.record({
  base: fc.integer({ min: 0x100, max: 0x7f00 }).map((high) => high * 2 ** 32),
  stride: fc.nat(2047).map((half) => 2 * half + 1),
});

function holds(title, ...arbitrariesAndPredicate) {
  test(title, (t) => t.notThrowsAsync(fc.assert(fc.asyncProperty(...arbitrariesAndPredicate), settings)));
}

async function findingsOf(calls) {
  const { findings } = await check(traceOf(calls));
  return findings.map(({ rule, severity, count, call, related }) => ({
    rule,
    severity,
    count,
    index: call.index,
    related: related.map(({ role, call }) => `${role} ${call.index}`),
  }));
}

async function errorsOf(calls) {
  return (await findingsOf(calls)).filter(({ severity }) => severity === 'error');
}

function stepsOf(calls) {
  const replay = new Replay(traceOf(calls).processes[0]);
  const steps = [];
  for (let step = replay.next(); step; step = replay.next()) steps.push(step);
  return steps;
}

holds('a legal program gets no error under any interleaving', legalPrograms, schedules, async (program, schedule) => {
  assert.deepEqual(await errorsOf(simulate(threadsOf(program), schedule)), []);
});

holds('no call of a legal program is predicted to fail', legalPrograms, schedules, (program, schedule) => {
  const doubted = stepsOf(simulate(threadsOf(program), schedule)).filter(
    ({ prediction }) => prediction === 'failure' || prediction === 'undefined',
  );
  assert.deepEqual(
    doubted.map(({ call, violations }) => `${call.index} ${call.fn.name} ${violations[0].kind}`),
    [],
  );
});

holds('one bug gives one error, at the faulty call', faultyPrograms, schedules, async ({ rule, program }, schedule) => {
  const calls = simulate(threadsOf(program), schedule);
  assert.deepEqual(
    (await errorsOf(calls)).map((error) => [error.rule, error.index]),
    [[rule, calls.findIndex((call) => call.faulty)]],
  );
});

holds(
  'renaming addresses changes no finding',
  faultyPrograms,
  schedules,
  layouts,
  async ({ program }, schedule, layout) => {
    const threads = threadsOf(program);
    assert.deepEqual(
      await findingsOf(simulate(threads, schedule, layout)),
      await findingsOf(simulate(threads, schedule)),
    );
  },
);

holds('slowing the clock changes no error', faultyPrograms, schedules, async ({ program }, schedule) => {
  const calls = simulate(threadsOf(program), schedule);
  const slowed = calls.map((call) => ({ ...call, start: call.start * 10_000, end: call.end * 10_000 }));
  assert.deepEqual(await errorsOf(slowed), await errorsOf(calls));
});
