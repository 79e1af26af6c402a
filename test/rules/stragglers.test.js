// Made-up jobs in which some ranks take longer than others. rank-recordings.test.js has real ones.
import test from 'ava';
import { buildJob } from '../helpers/ranks.js';
import { MS } from './scenario.js';

/**
 * In each step a rank launches `before` kernels, is away for `away(rank, step)` ms, launches `after` more, issues a
 * collective, and waits. That wait ends `tailMs` after the last rank has come.
 */
async function stragglersOf({
  size = 3,
  steps = 30,
  away,
  before = 0,
  after = 4,
  tailMs = 1,
  samples = true,
  also = () => {},
  options,
}) {
  const job = buildJob(size, options);
  for (let step = 0; step < steps; step++) {
    const start = job.ranks[0].main.now + 0.1 * MS;
    const issued = job.ranks.map((program) => {
      const { main, world, rank, ncclStream } = program;
      let time = start;
      const next = () => {
        time += 0.01 * MS;
        return { at: time };
      };
      for (let kernel = 0; kernel < before; kernel++) program.launch(ncclStream, 20 + kernel, next());
      also(program, next, (ms) => {
        time += ms * MS;
      });
      const ms = away(rank, step);
      if (samples && ms > 2) main.sample('train.py:7 write_log', { at: time + 2 * MS });
      time += ms * MS;
      for (let kernel = 0; kernel < after; kernel++) program.launch(ncclStream, 40 + kernel, next());
      return world.allReduce(10, {}, next()).end + 0.01 * MS;
    });
    const done = Math.max(...issued) + tailMs * MS;
    for (const { sync, rank } of job.ranks) sync(11, { at: issued[rank], duration: done - issued[rank] });
  }
  return (await job.check()).findings.filter(({ rule }) => rule === 'straggler');
}

const late = (ranks, ms) => (rank) => (ranks.includes(rank) ? ms : 0);

test('workers that inherit one rank from their launcher are numbered by NCCL', async (t) => {
  t.like(await stragglersOf({ away: late([1], 50), options: { rank: 0 } }), [{ culpritRanks: [1], ranks: [0, 2] }]);
});

test('the rank, its lag and its line are named, whatever the clocks say', async (t) => {
  const options = (rank) => ({ host: `node${rank}`, bootId: `boot${rank}`, epochMs: 1.7e12 - rank * 5000 });
  const [finding, ...rest] = await stragglersOf({ away: late([1], 50), options });
  t.is(
    finding.message,
    'Rank 1 comes to ncclAllReduce 50.0 ms late in each step of 51.2 ms, and ranks 0, 2 wait for it.',
  );
  t.deepEqual([finding.culpritRanks, finding.ranks, rest], [[1], [0, 2], []]);
  t.like(finding.sites, [{ label: 'rank 1 spends 50.1 ms of each step here, outside CUDA', location: { line: 7 } }]);
  t.is(Math.round(finding.gainMsPerStep), 50);
});

test('without samples, the call after the absence stands in', async (t) => {
  const [{ sites }] = await stragglersOf({ away: late([1], 50), samples: false });
  t.like(sites, [
    { label: 'rank 1 spends 50.1 ms of each step outside CUDA before this call', location: { line: 40 } },
  ]);
});

test('only what it takes longer than the others is its lag, and several ranks can share the blame', async (t) => {
  const [finding] = await stragglersOf({ size: 6, away: (rank) => 20 + late([2, 3], 30)(rank) });
  t.deepEqual([finding.culpritRanks, Math.round(finding.gainMsPerStep)], [[2, 3], 30]);
  t.regex(finding.sites[0].label, /spends 50\.1 ms .*, and rank \d 20\.1 ms$/);
});

test('a rank that is late in every third step is a straggler', async (t) => {
  const [finding] = await stragglersOf({ away: (rank, step) => (rank === 2 && step % 3 === 0 ? 90 : 0) });
  t.deepEqual(finding.culpritRanks, [2]);
  t.true(Math.abs(finding.gainMsPerStep - 30) < 5);
});

test("another rank's long pause does not hide it", async (t) => {
  const [finding] = await stragglersOf({
    away: (rank, step) => (rank === 0 && step === 9 ? 9000 : late([1], 50)(rank)),
  });
  t.deepEqual([finding.culpritRanks, Math.round(finding.gainMsPerStep)], [[1], 50]);
});

for (const [name, job] of Object.entries({
  'one host takes a quarter longer at the same work': { away: (rank) => (rank === 1 ? 50 : 40) },
  'all are as slow': { away: () => 50 },
  'each step has another slow rank': { away: (rank, step) => (step % 3 === rank ? 50 : 0) },
  'one is slow to start': { away: (rank, step) => (rank === 0 && step < 3 ? 2000 : 5) },
  'one writes a checkpoint now and then': { away: (rank, step) => (rank === 0 && step % 8 === 7 ? 400 : 5) },
  'the lag is a small part of the step': { away: late([1], 5), tailMs: 100 },
  'there are too few steps to tell': { away: late([1], 50), steps: 4 },
})) {
  test(`there is none where ${name}`, async (t) => t.deepEqual(await stragglersOf(job), []));
}

test('a lag during which its GPU may have had work is only a note', async (t) => {
  const [finding] = await stragglersOf({ away: late([1], 50), before: 4, after: 1, tailMs: 50 });
  t.deepEqual([finding.severity, finding.gainMsPerStep], ['note', undefined]);
});

test('a lag before the GPU has any work counts, however long that work then takes', async (t) => {
  const [finding] = await stragglersOf({ away: late([1], 50), tailMs: 100 });
  t.is(Math.round(finding.gainMsPerStep), 50);
});

test('a line that makes many short calls on one rank is named', async (t) => {
  function also({ rank, launch, ncclStream }, next, pass) {
    for (let call = 0; rank === 1 && call < 200; call++) {
      pass(0.095);
      launch(ncclStream, 60, next());
    }
  }
  const [{ severity, sites }] = await stragglersOf({ away: () => 0, also });
  t.like(sites[0], {
    label: 'rank 1 spends 21.1 ms of each step making many short calls here',
    location: { line: 60 },
  });
  t.is(severity, 'warning');
});

test('a wait for its own GPU counts if the others make it too, or lack that work', async (t) => {
  const culprits = async (launches, waitMs) => {
    function also({ rank, launch, sync, ncclStream }, next, pass) {
      for (let kernel = 0; kernel < launches[rank]; kernel++) launch(ncclStream, 60, next());
      if (waitMs[rank] > 0) sync(61, { ...next(), duration: waitMs[rank] * MS });
      pass(waitMs[rank]);
    }
    return (await stragglersOf({ away: () => 0, also })).flatMap(({ culpritRanks }) => culpritRanks);
  };
  t.deepEqual(await culprits([5, 5, 5], [10, 50, 10]), [1]);
  t.deepEqual(await culprits([0, 5, 0], [0, 50, 0]), [1]);
  t.deepEqual(await culprits([5, 5, 5], [0, 50, 0]), []);
});
