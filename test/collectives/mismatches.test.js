// Ranks that disagree on a collective, in made-up jobs.
import test from 'ava';
import { check } from '../../dist/replay/check.js';
import { buildJob } from '../helpers/ranks.js';
import { addTwin, hang, mismatchesIn, mismatchesOf, stepping } from './jobs.js';

const INT32 = 2;
const UINT8 = 1;
const MAX = 2;

/** Each has a step, the lines of the odd rank and of the others, and what the message says. */
const mistakes = {
  'another count': [({ world }, _, odd) => world.allReduce(10, odd && { count: 5 }), [10, 10], /count 5, but .*1024/],
  'another type': [
    ({ world }, _, odd) => world.allReduce(10, odd && { datatype: INT32 }),
    [10, 10],
    /ncclInt32, but .*ncclFloat32/,
  ],
  'another operator': [
    ({ world }, _, odd) => world.allReduce(10, odd && { op: MAX }),
    [10, 10],
    /ncclMax, but .*ncclSum/,
  ],
  'another root': [({ world }, _, odd) => world.broadcast(10, odd && { root: 1 }), [10, 10], /root 1, but .*root 0/],
  'another kind': [
    ({ world }, _, odd) => (odd ? world.allGather(10) : world.allReduce(11)),
    [10, 11],
    /ncclAllGather, but .*ncclAllReduce from another line/,
  ],
  'a skip': [
    ({ world }, _, odd) => [world.allReduce(10), odd || world.allReduce(11, { count: 1 })],
    [10, 11],
    /skips the ncclAllReduce that is collective 12/,
  ],
  'a skip among equal collectives, which shows only at the end': [
    ({ world }, _, odd) => [world.allReduce(10), odd || world.allReduce(11)],
    [10, 11],
    /skips the ncclAllReduce that is collective 12/,
  ],
  'a skip of one of several from one line': [
    ({ world }, _, odd) => [Array.from({ length: odd ? 4 : 5 }, () => world.allReduce(10)), world.broadcast(11)],
    [11, 10],
    /skips the ncclAllReduce/,
  ],
  'an extra collective': [
    ({ world }, _, odd) => [world.allReduce(10), odd && world.allReduce(11, { count: 1 }), world.broadcast(12)],
    [11, 12],
    /makes an extra ncclAllReduce/,
  ],
  'two in the wrong order': [
    ({ world }, _, odd) => [odd || world.allReduce(10), world.broadcast(11), odd && world.allReduce(10)],
    [11, 10],
    /opposite orders/,
  ],
  'the wrong communicator': [
    ({ world, twin }, _, odd) => [world.allReduce(10), (odd ? world : twin).allReduce(11, { count: 3 })],
    [11, 10],
    /its line uses another communicator/,
  ],
  'communicators in the wrong order': [
    ({ world, twin }, _, odd) => [odd || world.allReduce(10), twin.allReduce(11), odd && world.allReduce(10)],
    [11, 10],
    /of one communicator, where .* of another/,
  ],
};

for (const [name, [step, lines, says]] of Object.entries(mistakes)) {
  test(`${name} is blamed on its rank, by the majority or by the earlier steps`, async (t) => {
    for (const [size, oddRank] of [
      [2, 0],
      [2, 1],
      [4, 0],
      [4, 2],
    ]) {
      const found = await mismatchesOf(stepping({ size, oddRank, prepare: addTwin }, step));
      t.like(found, [{ culpritRanks: [oddRank], lines }]);
      t.is(found.length, 1);
      t.regex(found[0].message, says);
    }
    t.deepEqual(await mismatchesOf(stepping({ oddRank: -1, prepare: addTwin }, step)), []);
  });
}

test('of two ranks that differ from the start, neither is blamed', async (t) => {
  const job = stepping({ size: 2 }, ({ world, rank }) => world.allReduce(10, { count: 10 + rank }));
  t.like(await mismatchesOf(job), [{ severity: 'error', culpritRanks: [] }]);
});

test('a rank that finishes early is an error, and one that died, failed or gave up is no mismatch', async (t) => {
  const abort = (rank) => rank.world.destroy(20, {}, 'ncclCommAbort');
  const endings = [
    [(rank) => rank, 1],
    [(rank) => [rank.world.destroy(20, { returns: false }), rank.main.end('timeout')], 1],
    [(rank) => rank.main.end('abrupt', { signal: 'SIGKILL' }), 0],
    [(rank) => rank.main.end('exit', { code: 1 }), 0],
    [abort, 1],
    [(rank) => [abort(rank), rank.main.end('timeout')], 0],
    [(rank, job) => [abort(rank), job.communicator([1])], 0],
  ];
  for (const [end, count] of endings) {
    const job = stepping({}, ({ world }) => world.allReduce(10));
    for (const rank of job.ranks) {
      if (rank.rank === 1) end(rank, job);
      else [rank.world.allReduce(10), hang(rank)];
    }
    const found = await mismatchesOf(job);
    t.deepEqual(
      found.map(({ culpritRanks }) => culpritRanks),
      Array(count).fill([1]),
    );
  }
});

test('a job whose ranks all stop where they are is no mismatch, unless one fails for want of another', async (t) => {
  for (const code of [0, 1]) {
    const job = stepping({ size: 2 }, ({ world }) => world.allReduce(10));
    job.ranks[0].world.allReduce(10);
    job.ranks[0].main.end('exit', { code });
    t.is((await mismatchesOf(job)).length, code);
  }
});

test('ranks may call from different lines, and operators of their own have different handles', async (t) => {
  const job = stepping({}, ({ world, rank }) => [world.broadcast(10 + rank), world.allReduce(20, { op: 100 + rank })]);
  t.deepEqual(await mismatchesOf(job), []);
});

test('the same bytes under another type are a warning where nothing is reduced', async (t) => {
  const job = stepping({}, ({ world }, _, odd) => world.broadcast(10, odd && { count: 4096, datatype: UINT8 }));
  t.like(await mismatchesOf(job), [{ severity: 'warning', culpritRanks: [1] }]);
});

test('a wrong order across communicators is an error once it has hung', async (t) => {
  const step = ({ world, twin }, isOdd) => (isOdd ? [twin, world] : [world, twin]).map((one) => one.allReduce(10));
  const job = (oddRank) => stepping({ prepare: addTwin, oddRank }, (rank, _, isOdd) => step(rank, isOdd));
  t.like(await mismatchesOf(job(1)), [{ severity: 'warning', culpritRanks: [1] }]);
  const hung = job(-1);
  for (const rank of hung.ranks) [step(rank, rank.rank === 1), hang(rank)];
  t.like(await mismatchesOf(hung), [{ severity: 'error', culpritRanks: [1] }]);
});

test('ranks are named by their place in the job, and what follows in other groups is not reported', async (t) => {
  const job = buildJob(4);
  const groups = [
    [3, 2],
    [1, 2],
    [0, 1],
  ].map((members) => job.communicator(members));
  for (const [at, sides] of groups.entries()) {
    for (let step = 0; step < 6; step++)
      for (const [rank, side] of sides.entries()) side.allReduce(10 + at, step === 5 && rank === 0 && { count: 1 });
  }
  const found = await mismatchesOf(job);
  t.like(found, [{ culpritRanks: [3], lines: [10, 10] }]);
  t.is(found.length, 1);
});

test('ranks are compared by their own numbers, wherever their traces begin', async (t) => {
  const job = buildJob(3);
  for (const { world, rank } of job.ranks) {
    for (let at = world.advance(0, 100 + 3 * rank) + 1; at <= 120; at++)
      world.allReduce(10, { count: rank === 2 && at === 115 ? 1 : at });
  }
  const [found] = await mismatchesOf(job);
  t.regex(found.message, /^At collective 115 .* rank 2 calls ncclAllReduce with count 1, but ranks 0-1 .* 115\.$/);
});

const wrongCount = ({ world }, _, odd) => world.allReduce(10, odd && { count: 5 });

test("workers that inherit one launcher's rank are numbered as NCCL numbers them", async (t) => {
  const { findings } = await stepping({ options: () => ({ rank: 0 }) }, wrongCount).check();
  t.like(findings, [{ culpritRanks: [1], ranks: [0, 1, 2], call: { process: { rank: 1 } } }]);
});

test('two starts of a job with one identity are compared apart, even if the first lacks a rank', async (t) => {
  const startedAt = (minute) => (rank) => ({ pid: 100 * minute + rank, epochMs: 1.75e12 + minute * 60_000 + rank });
  const first = stepping({ options: startedAt(1) }, ({ world }) => world.broadcast(7));
  for (const oddRank of [-1, 1]) {
    const second = stepping({ oddRank, options: startedAt(2) }, wrongCount);
    const processes = [...first.trace().processes.slice(1), ...second.trace().processes];
    t.deepEqual(
      mismatchesIn(await check({ processes })).map(({ culpritRanks }) => culpritRanks),
      oddRank < 0 ? [] : [[1]],
    );
  }
});

test('a majority that absent ranks could outvote gives way to the earlier steps', async (t) => {
  const job = stepping({ size: 8 }, (own, step) => wrongCount(own, step, own.rank < 2 && step === 5));
  t.like(mismatchesIn(await check({ processes: job.trace().processes.slice(0, 3) })), [{ culpritRanks: [0, 1] }]);
});
