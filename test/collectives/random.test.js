// Laws of collective-mismatch, over random jobs.
import test from 'ava';
import fc from 'fast-check';
import { RunCoder, runAt, symbolAt } from '../../dist/replay/rules/collectives/runs.js';
import { buildJob } from '../helpers/ranks.js';
import { hang, mismatchesOf } from './jobs.js';

const SIZE = 4;
const GROUPS = [
  [0, 1, 2, 3],
  [3, 2, 1, 0],
  [0, 1, 2],
  [1, 2, 3],
  [0, 3],
];

/** Every rank takes its part of one list in order, which cannot deadlock. */
const operations = fc.array(
  fc.record({
    kind: fc.constantFrom('allReduce', 'broadcast', 'transfer'),
    group: fc.nat(GROUPS.length - 1),
    from: fc.nat(1),
    count: fc.integer({ min: 1, max: 3 }),
  }),
  { minLength: 1, maxLength: 8 },
);

/** Runs `steps` steps. `limits` say after how many operations each rank is stopped, and `alter` may change a count. */
function jobOf(step, steps, { limits = [], alter = () => 0 }) {
  const job = buildJob(SIZE);
  const groups = GROUPS.map((members) => job.communicator(members));
  const list = Array.from({ length: steps }, () => [...step.entries()]).flat();
  for (const own of job.ranks) {
    const limit = limits[own.rank] ?? Infinity;
    for (const [at, [line, { kind, group, from, count }]] of list.slice(0, limit).entries()) {
      const place = GROUPS[group].indexOf(own.rank);
      const [side, args] = [groups[group][place], { count: count + alter(own.rank, at) }];
      if (kind !== 'transfer') side?.[kind](10 + line, args);
      else if (place === from) side.send(10 + line, 1 - from, args);
      else if (place === 1 - from) side.receive(30 + line, from, args);
    }
    if (limit < Infinity) hang(own);
    else own.sync(90);
  }
  return job;
}

test('a correct job is quiet, wherever each rank is stopped', async (t) => {
  const limits = fc.array(fc.nat(30), { minLength: SIZE, maxLength: SIZE });
  await fc.assert(
    fc.asyncProperty(operations, limits, async (step, limits) => {
      t.deepEqual(await mismatchesOf(jobOf(step, 4, { limits })), []);
    }),
    { numRuns: 60 },
  );
});

test('one wrong count is one finding, at its line and of its rank', async (t) => {
  await fc.assert(
    fc.asyncProperty(operations, fc.nat(), fc.nat(1), async (step, choice, place) => {
      const line = choice % step.length;
      const rank = GROUPS[step[line].group][place];
      const alter = (own, at) => 10 * (own === rank && at === 4 * step.length + line);
      const found = await mismatchesOf(jobOf(step, 6, { alter }));
      t.deepEqual(
        found.map(({ culpritRanks, lines }) => [culpritRanks, lines[0] % 20]),
        [[[rank], 10 + line]],
      );
    }),
    { numRuns: 40 },
  );
});

test('runs give back every symbol', (t) => {
  const stretch = fc.tuple(fc.array(fc.nat(3), { minLength: 1, maxLength: 40 }), fc.integer({ min: 1, max: 600 }));
  fc.assert(
    fc.property(fc.array(stretch, { maxLength: 6 }), (stretches) => {
      const symbols = stretches.flatMap(([pattern, times]) => Array(times).fill(pattern).flat());
      const coder = new RunCoder();
      for (const [at, symbol] of symbols.entries()) coder.add(at + 1, symbol);
      const runs = coder.finish();
      t.true(symbols.every((symbol, at) => symbolAt(runAt(runs, at + 1), at + 1) === symbol));
    }),
    { numRuns: 30 },
  );
});
