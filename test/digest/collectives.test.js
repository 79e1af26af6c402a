// What a digest keeps of collectives, within its budget and beyond.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import test from 'ava';
import { openInputs } from '../../dist/digest/check.js';
import { COMMUNICATOR_LIMIT } from '../../dist/replay/rules/collectives/abridge.js';
import { packTrace } from '../../dist/trace/pack.js';
import { addTwin, hang, mismatchesIn, stepping } from '../collectives/jobs.js';
import { folderWith } from '../helpers/folder.js';
import { buildJob } from '../helpers/ranks.js';
import { checkPaths, writeDigest } from './helpers.js';

/** Gives each rank's trace and digest, and the size of the first digest's text. */
async function filesOf(t, job) {
  const [folder, trace] = [folderWith(t), job.trace()];
  const digests = join(folder, 'digests');
  mkdirSync(digests);
  const traces = trace.processes.map((process, rank) => {
    packTrace({ ...trace, processes: [process] }, join(folder, `${rank}.cutrace`));
    return join(folder, `${rank}.cutrace`);
  });
  for (const [rank, path] of traces.entries()) await writeDigest(path, join(digests, `${rank}.cudigest`));
  return { traces, digests, size: gunzipSync(readFileSync(join(digests, '0.cudigest')).subarray(12)).length };
}

const mismatchesAt = async (...paths) => mismatchesIn(await checkPaths(paths.flat()));
const unseenAt = async (...paths) => (await checkPaths(paths.flat())).summary.unseen ?? [];

/** As with batches of any length: no count comes twice. */
const varying = ({ world }, step, isOdd) => world.allReduce(10, { count: isOdd ? 1 : 100 + step });

/** As with experts: each rank sends each other rank another amount in every step. */
const allToAll = (size) => (own, step, isOdd) => {
  for (let peer = 0; peer < size; peer++) {
    if (peer === own.rank) continue;
    own.world.send(10, peer, { count: isOdd && peer === size - 1 ? 1 : 100 + step * size + peer });
    own.world.receive(11, peer, { count: 100 + step * size + own.rank });
  }
};

test('steps that repeat cost nothing more, and a mismatch among them is exact', async (t) => {
  const step = ({ world }, _, isOdd) => [world.allGather(10), world.allReduce(11, { count: isOdd ? 1 : 64 })];
  const short = await filesOf(t, stepping({ steps: 300, oddStep: 150 }, step));
  const long = await filesOf(t, stepping({ steps: 9000, oddStep: 4500 }, step));
  t.true(long.size < 1.15 * short.size, `${short.size} bytes became ${long.size}`);
  t.deepEqual(await checkPaths(long.digests), await checkPaths(long.traces));
  t.like(await mismatchesAt(long.digests), [{ culpritRanks: [1], lines: [11, 11] }]);
});

test('steps that never repeat cost nothing more either, and are quiet', async (t) => {
  const short = await filesOf(t, stepping({ size: 2, steps: 2000, oddRank: -1 }, varying));
  const long = await filesOf(t, stepping({ size: 2, steps: 10_000, oddRank: -1 }, varying));
  t.true(long.size < 1.05 * short.size, `${short.size} bytes became ${long.size}`);
  t.deepEqual(await checkPaths(long.digests), await checkPaths(long.traces));
  t.deepEqual(await mismatchesAt(long.digests), []);
});

test('beyond the budget, a mismatch near the start or the end is still exact', async (t) => {
  for (const oddStep of [200, 1900]) {
    const { traces, digests } = await filesOf(t, stepping({ steps: 2000, oddStep }, varying));
    t.deepEqual(await checkPaths(digests), await checkPaths(traces));
    t.like(await mismatchesAt(digests), [{ culpritRanks: [1] }]);
  }
});

for (const culpritRanks of [[0], [3], [1, 3]]) {
  test(`in between, the interval of ranks ${culpritRanks} is named, and the traces asked for give the call`, async (t) => {
    const step = (own, at) => varying(own, at, at === 1000 && culpritRanks.includes(own.rank));
    const { traces, digests } = await filesOf(t, stepping({ size: 5, steps: 2000 }, step));
    const found = await mismatchesAt(digests);
    t.like(found, [{ severity: 'error', culpritRanks }]);
    t.regex(found[0].message, /somewhere in collectives 769 to 1024 of a communicator of 5 ranks/);
    const asked = Array.from(found[0].hint.matchAll(/rank (\d) on /g), ([, rank]) => traces[rank]);
    t.is(asked.length, 2);
    t.deepEqual(await mismatchesAt(digests, asked), await mismatchesAt(traces));
  });
}

test('all channels share one budget, and even one too short for a checkpoint is compared', async (t) => {
  const few = await filesOf(t, stepping({ size: 2, steps: 460, oddRank: -1 }, allToAll(2)));
  const many = await filesOf(t, stepping({ size: 8, steps: 240, oddRank: 0, oddStep: 150 }, allToAll(8)));
  t.true(many.size < 1.5 * few.size, `${few.size} bytes became ${many.size}`);
  const { digests, traces } = many;
  const found = await mismatchesAt(digests);
  t.is(found.length, 1);
  t.regex(found[0].message, /^Rank 0 differs from rank 7 somewhere in sends and receives 1 to 240 /);
  t.deepEqual(await mismatchesAt(digests, traces[0], traces[7]), await mismatchesAt(traces));
});

test('of a long order across communicators, the end is kept', async (t) => {
  const isTwin = (step) => createHash('md5').update(`${step}`).digest()[0] % 2;
  const job = stepping({ size: 2, steps: 700, prepare: addTwin }, (own, step) => {
    for (let at = 30 * step; at < 30 * (step + 1); at++) isTwin(at) ? own.twin.allReduce(10) : own.world.allReduce(11);
  });
  for (const own of job.ranks) {
    const calls = [() => own.world.allReduce(12), () => own.twin.allReduce(13)];
    for (const call of own.rank === 1 ? calls.reverse() : calls) call();
    hang(own);
  }
  const { traces, digests } = await filesOf(t, job);
  const [{ result }] = openInputs([digests]).processes;
  t.true(result.facts.get('collective-mismatch')[0].interleavings[0].before[0] > 0);
  const found = await mismatchesAt(digests);
  t.regex(found[0].message, /of one communicator, where rank \d first calls/);
  t.deepEqual(found, await mismatchesAt(traces));
  t.deepEqual(await unseenAt(digests), [
    'the earlier order of collectives across communicators (the digests hold only its end: add the traces of ranks 0-1)',
  ]);
  t.deepEqual(await unseenAt(digests, traces), []);
});

/** Each rank's trace holds the collectives after `starts[rank]`, up to `ends[rank]`. Rank 1 errs in number `wrong`. */
function stretches(starts, ends, wrong) {
  const job = buildJob(starts.length);
  for (const own of job.ranks) {
    own.world.advance(0, starts[own.rank]);
    for (let at = starts[own.rank] + 1; at <= ends[own.rank]; at++) varying(own, at, own.rank === 1 && at === wrong);
    own.main.end('abrupt');
  }
  return job;
}

for (const [where, starts, ends, wrong, gap] of [
  ['before the first common checkpoint', [1030, 1275], [3000, 3000], 1278, '1276 to 1280'],
  ['after the last common checkpoint', [0, 0], [3000, 2000], 1900, '1793 to 2000'],
]) {
  test(`what lies ${where} is said to be unseen, and the traces settle it`, async (t) => {
    const { traces, digests } = await filesOf(t, stretches(starts, ends, wrong));
    t.deepEqual(await mismatchesAt(digests), []);
    t.deepEqual(await unseenAt(digests), [
      `whether ranks agree on collectives ${gap} of a communicator of 2 ranks (the digests hold no hash of them: add the traces of ranks 0-1)`,
    ]);
    t.is((await mismatchesAt(digests, traces)).length, 1);
    t.deepEqual(await unseenAt(digests, traces), []);
  });
}

test('ranks whose windows reach further back than the others are compared there too', async (t) => {
  const { digests } = await filesOf(t, stretches([4096, 1024, 0], [6000, 6000, 6000], 2000));
  t.regex((await mismatchesAt(digests))[0].message, /somewhere in collectives 1793 to 2048 /);
});

test('without a launcher, ranks whose traces are absent are said to be unseen', async (t) => {
  const job = buildJob(3, { rank: undefined });
  for (const { world } of job.ranks) world.allReduce(10);
  const { traces } = await filesOf(t, job);
  t.deepEqual(await unseenAt(traces.slice(1)), ['the NCCL calls of 1 rank of a communicator of 3 ranks']);
  t.deepEqual(await unseenAt(traces), []);
});

test('communicators beyond the limit are a loss, which the traces make good', async (t) => {
  const withMany = (count) => {
    const job = buildJob(2);
    for (let at = 1; at <= count; at++) {
      for (const [rank, own] of job.communicator([0, 1]).entries()) {
        own.broadcast(10, { root: at === count ? rank : 0 });
        job.ranks[rank].sync(11);
        own.destroy(12);
      }
    }
    return filesOf(t, job);
  };
  const [full, long] = [await withMany(COMMUNICATOR_LIMIT), await withMany(2 * COMMUNICATOR_LIMIT)];
  t.true(long.size < 1.05 * full.size, `${full.size} bytes became ${long.size}`);
  t.deepEqual(await checkPaths(full.digests), await checkPaths(full.traces));
  const result = await checkPaths(long.digests);
  t.regex(result.summary.losses[0], /^the digest of rank 0.* keeps 257 of its 513 communicators; add its trace/);
  t.regex(mismatchesIn(result)[0].message, /root 1/);
  t.true((await checkPaths([long.digests, ...long.traces])).summary.complete);
});
