// The law of a window, held against the real recorder. CUTRACE_FUZZ_RUNS asks for a longer run, from a random seed.
import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { folderWith } from '../helpers/folder.js';
import { faultyPrograms, legalPrograms, schedules, threadsOf } from '../model/programs.js';
import { simulate, traceOf } from '../model/simulation.js';
import { breachesOfLaw, lostToInnocentCalls, recordingsIn, wholeRun } from './window-law.js';

const longRun = Number(process.env.CUTRACE_FUZZ_RUNS);
const seed = longRun ? Date.now() : 1;
const cuts = fc.array(
  fc.nat(999).map((place) => place / 1000),
  { minLength: 1, maxLength: 4 },
);

test.serial('the law holds for simulated programs, wherever they are cut', async (t) => {
  const folder = folderWith(t);
  const programs = fc.oneof(
    legalPrograms,
    faultyPrograms.map(({ program }) => program),
  );
  let restingOnKept = 0;
  const holds = async (program, schedule, places) => {
    const [process] = traceOf(simulate(threadsOf(program), schedule)).processes;
    const outcome = await breachesOfLaw(folder, await wholeRun(folder, process), places);
    assert.deepEqual(outcome.breaches, []);
    restingOnKept += outcome.restingOnKept;
  };
  await fc.assert(fc.asyncProperty(programs, schedules, cuts, holds), { numRuns: longRun || 80, seed });
  t.true(restingOnKept > 0);
});

// Those in traces/conformance are random programs, most of them full of mistakes.
test.serial('the law holds for what real drivers did, wherever it is cut', async (t) => {
  const folder = folderWith(t);
  const breaches = [];
  let restingOnKept = 0;
  for (const [place, { name, process }] of recordingsIn('traces/conformance', 'traces/rules').entries()) {
    const whole = await wholeRun(folder, process);
    for (const places of fc.sample(cuts, { numRuns: Math.ceil(longRun / 100) || 1, seed: seed + place })) {
      const outcome = await breachesOfLaw(folder, whole, places);
      breaches.push(...outcome.breaches.map((breach) => `${name} cut at ${places}: ${breach}`));
      restingOnKept += outcome.restingOnKept;
    }
  }
  t.deepEqual(breaches, []);
  t.log(`${restingOnKept} findings rested on kept calls`);
  t.true(restingOnKept > 10);
});

test.serial('findings about lifetimes and contexts outlast many windows of innocent calls', async (t) => {
  const folder = folderWith(t);
  const lost = [];
  let tried = 0;
  for (const { name, process } of recordingsIn('traces/cases', 'traces/rules')) {
    const outcome = await lostToInnocentCalls(folder, await wholeRun(folder, process), 20_000, '256K');
    lost.push(...outcome.lost.map((finding) => `${name}: ${finding}`));
    tried += outcome.tried;
  }
  t.deepEqual(lost, []);
  t.true(tried > 50);
});
