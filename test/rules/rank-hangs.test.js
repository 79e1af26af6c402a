// Hangs across ranks, on made-up jobs. rank-recordings.test.js has real ones.
import test from 'ava';
import { check } from '../../dist/replay/check.js';
import { checkLines } from '../../dist/report/check-text.js';
import { Sources } from '../../dist/report/sources.js';
import { render } from '../../dist/report/text.js';
import { buildJob } from '../helpers/ranks.js';
import { at, MS, outline } from './scenario.js';

const SECOND = 1000 * MS;
const STUCK = { returns: false };
const apart = (rank) => ({ host: `node${rank}`, bootId: `boot${rank}`, epochMs: 1.7e12 + 3600e3 * ((rank * 7) % 3) });

/** A job that has made three steps. */
function running(size, options) {
  const job = buildJob(size, options);
  for (let step = 0; step < 3; step++) {
    for (const { world } of job.ranks) world.allReduce(10);
    for (const rank of job.ranks) rank.sync(11);
  }
  return job;
}

function waitIn(ranks, operate = ({ world }) => world.allReduce(10)) {
  for (const rank of ranks) {
    operate(rank);
    rank.sync(11, STUCK);
  }
}

function end(ranks, after, kind = 'timeout', options = {}) {
  ranks[0].main.wait(after);
  for (const { main } of ranks) main.end(kind, options);
}

async function alarmsOf(job) {
  return (await job.check()).findings.filter(({ severity }) => severity !== 'note');
}

async function onlyAlarm(t, job) {
  const alarms = await alarmsOf(job);
  t.is(alarms.length, 1, alarms.map(({ message }) => message).join('\n'));
  return alarms[0];
}

test('a rank that is outside CUDA is named with its line, and the others are one finding', async (t) => {
  const job = running(4);
  const [a, b, odd, c] = job.ranks;
  odd.main.wait(5 * MS).sample('loader.py:7 next_batch');
  waitIn([a, b, c]);
  end(job.ranks, 60 * SECOND);
  const result = await job.check();
  t.deepEqual(outline(result), ['unfinished-call@11 waited-for@10']);
  const [{ message, culpritRanks, ranks, sites }] = result.findings;
  t.is(message, 'Rank 2 had been outside CUDA for 60.0 s, while ranks 0-1, 3 waited for it in ncclAllReduce.');
  t.deepEqual([culpritRanks, ranks, sites[0].location.line], [[2], [0, 1, 3], 7]);
  t.like(result.unfinished[0], { process: { rank: 2 }, odd: 'the others wait for it' });
  t.is(result.unfinished[0].threads[0].seenAt.location.line, 7);
});

test("without a sample, its last call stands in, and a watchdog's polls are not its own", async (t) => {
  const job = running(2);
  const [other, odd] = job.ranks;
  const [watchdog, hEvent] = [odd.thread('watchdog'), odd.event()];
  odd.launch(0, 20);
  waitIn([other]);
  for (let poll = 0; poll < 20; poll++)
    watchdog.wait(100 * MS).call('cuEventQuery', { hEvent }, at(90, { result: 'CUDA_ERROR_NOT_READY' }));
  end(job.ranks, MS);
  const { message, sites } = await onlyAlarm(t, job);
  t.regex(message, /^Rank 1 had been outside CUDA for 2\.00 s/);
  t.like(sites, [{ label: 'rank 1 made its last call here, to cuLaunchKernel', location: { line: 20 } }]);
});

test('the chain is followed through communicators that overlap, and through sends', async (t) => {
  const job = running(4);
  const [last, second, first, root] = job.ranks;
  const [near] = job.communicator([2, 3]);
  const [far] = job.communicator([1, 2]);
  waitIn([first], () => near.allReduce(20));
  waitIn([second], () => far.allReduce(21));
  waitIn([last], ({ world }) => world.receive(22, 1));
  root.main.wait(5 * MS).sample('loader.py:7');
  end(job.ranks, 10 * SECOND);
  const { culpritRanks, ranks, related } = await onlyAlarm(t, job);
  t.deepEqual([culpritRanks, ranks], [[3], [0, 1, 2]]);
  t.deepEqual(
    related.map(({ label }) => label.split(',')[0]),
    [
      'rank 2 waits for rank 3 in this ncclAllReduce',
      'rank 1 waits for rank 2 in this ncclAllReduce',
      'rank 0 waits for rank 1 in this ncclRecv',
    ],
  );
});

for (const [where, options] of [
  ['one host', {}],
  ['hosts whose clocks differ', apart],
]) {
  test(`on ${where}, a rank that was killed first is the cause`, async (t) => {
    const job = running(3, options);
    const [a, odd, b] = job.ranks;
    odd.main.end('abrupt');
    waitIn([a, b]);
    end([a, b], 3 * SECOND, 'abrupt', { signal: 'SIGTERM' });
    const { message, culpritRanks, hint } = await onlyAlarm(t, job);
    t.is(message, 'Rank 1 died first, and ranks 0, 2 waited for it in ncclAllReduce.');
    t.deepEqual(culpritRanks, [1]);
    t.regex(hint, /dmesg/);
  });

  test(`on ${where}, a rank that its watchdog aborts first is not`, async (t) => {
    const job = running(3, options);
    const [a, odd, b] = job.ranks;
    waitIn([a, b]);
    end([a], 600 * SECOND, 'abrupt', { signal: 'SIGABRT' });
    end([odd, b], SECOND, 'abrupt', { signal: 'SIGTERM' });
    const { message, culpritRanks } = await onlyAlarm(t, job);
    t.regex(message, /^Rank 1 had been outside CUDA for 10 min 1 s/);
    t.deepEqual(culpritRanks, [1]);
  });

  test(`on ${where}, a rank that exits with an error is the cause, however soon the others are ended`, async (t) => {
    const job = running(3, options);
    const [a, odd, b] = job.ranks;
    waitIn([a, b]);
    end([odd], 200 * MS, 'exit', { code: 1 });
    end([a, b], 20 * MS, 'abrupt');
    t.regex((await onlyAlarm(t, job)).message, /^Rank 1 exited with status 1 first/);
  });

  test(`on ${where}, a healthy job that is stopped has no culprit`, async (t) => {
    const job = running(3, options);
    waitIn(job.ranks.slice(1));
    end([job.ranks[0]], 30 * MS, 'abrupt', { signal: 'SIGTERM' });
    end(job.ranks.slice(1), 5 * MS, 'abrupt', { signal: 'SIGTERM' });
    t.false((await job.check()).findings.some(({ culpritRanks }) => culpritRanks));
  });
}

test('a stop signal that ends one rank a little sooner does not make it the cause', async (t) => {
  for (const waits of [false, true]) {
    for (const ending of [
      ['abrupt', { signal: 'SIGTERM' }],
      ['exit', { code: 143 }],
    ]) {
      const job = running(3);
      const [a, first, b] = job.ranks;
      end([first], MS, ...ending);
      if (waits) waitIn([a, b]);
      end([a, b], 200 * MS, 'abrupt', { signal: 'SIGTERM' });
      t.false((await job.check()).findings.some(({ culpritRanks }) => culpritRanks));
    }
  }
});

test('a wait like those of every step blames nobody, and a much longer one does', async (t) => {
  const culpritsAfter = async (ns) => {
    const job = buildJob(2);
    const [first, second] = job.ranks;
    for (let step = 0; step < 5; step++) {
      second.world.receive(10, 0);
      first.main.wait(4 * SECOND);
      first.world.send(20, 1);
      for (const rank of job.ranks) rank.sync(11);
    }
    waitIn([second], ({ world }) => world.receive(10, 0));
    end(job.ranks, ns, 'abrupt', { signal: 'SIGTERM' });
    const { findings } = await job.check();
    return findings.flatMap(({ rule, culpritRanks = [] }) => (rule === 'unfinished-call' ? culpritRanks : []));
  };
  t.deepEqual([await culpritsAfter(3 * SECOND), await culpritsAfter(20 * SECOND)], [[], [0]]);
});

test('a communicator that is rarely used does not excuse a long wait', async (t) => {
  const job = buildJob(2);
  const busy = job.communicator([0, 1]);
  for (let epoch = 0; epoch < 5; epoch++) {
    for (const { world } of job.ranks) world.allReduce(10);
    for (let step = 0; step < 200; step++) {
      job.ranks[0].main.wait(500 * MS);
      for (const side of busy) side.allReduce(12);
    }
    for (const rank of job.ranks) rank.sync(11);
  }
  waitIn([job.ranks[0]]);
  end(job.ranks, 10 * SECOND, 'abrupt', { signal: 'SIGTERM' });
  t.deepEqual((await onlyAlarm(t, job)).culpritRanks, [1]);
});

test('the ranks that a launcher ends on the host of a killed one are not blamed with it', async (t) => {
  const job = running(4, (rank) => apart(rank >> 1));
  const [neighbour, odd, ...remote] = job.ranks;
  waitIn(remote);
  end([odd], MS, 'abrupt');
  end([neighbour], 200 * MS, 'abrupt');
  end(remote, 600 * SECOND, 'abrupt', { signal: 'SIGABRT' });
  t.deepEqual((await onlyAlarm(t, job)).culpritRanks, [1]);
});

test('a killed rank is named though the others abort before they come to wait', async (t) => {
  const job = running(3);
  const [a, odd, b] = job.ranks;
  odd.launch(0, 30);
  end([odd], MS, 'abrupt');
  end([a, b], 300 * MS, 'abrupt', { signal: 'SIGABRT' });
  const { message, call, ranks } = await onlyAlarm(t, job);
  t.deepEqual(
    [message, call.location.line, ranks],
    ['Rank 1 died first, and ranks 0, 2 ended after that.', 30, [0, 2]],
  );
});

test('no rank is named where all exit with an error, or one outlives the rest to save its work', async (t) => {
  const failing = running(3);
  for (const rank of failing.ranks) end([rank], 200 * MS, 'exit', { code: 1 });
  const stopped = running(4);
  end(stopped.ranks.slice(1), MS, 'abrupt', { signal: 'SIGTERM' });
  end([stopped.ranks[0]], 20 * SECOND, 'exit', { code: 143 });
  t.deepEqual([await failing.alarms(), await stopped.alarms()], [[], []]);
});

test('a stuck rank that a signal ends before the others keeps its line', async (t) => {
  const job = running(2);
  const [other, odd] = job.ranks;
  odd.main.wait(5 * MS).sample('loader.py:7');
  waitIn([other]);
  odd.main.wait(600 * SECOND).sample('handlers.py:3');
  end([odd], SECOND, 'exit', { code: 143 });
  end([other], 30 * SECOND, 'abrupt');
  const { message, sites } = await onlyAlarm(t, job);
  t.regex(message, /^Rank 1 exited with status 143 after 10 min 0 s outside CUDA, and rank 0 waited/);
  t.is(sites[0].location.line, 7);
});

test('a rank that was killed inside the collective is the cause, though it is not behind', async (t) => {
  const job = running(3);
  const [a, odd, b] = job.ranks;
  waitIn(job.ranks);
  end([odd], MS, 'abrupt', { signal: 'SIGKILL' });
  end([a, b], 10 * SECOND);
  const { message, culpritRanks } = await onlyAlarm(t, job);
  t.regex(message, /^Rank 1 was killed by SIGKILL first/);
  t.deepEqual(culpritRanks, [1]);
});

test("the waits are folded into a rank's fault, also where it then closes its communicator", async (t) => {
  for (const closes of [false, true]) {
    const job = running(3);
    const [a, odd, b] = job.ranks;
    odd.launch(0, 30);
    odd.main.call('cuCtxSynchronize', {}, at(31, { result: 'CUDA_ERROR_ILLEGAL_ADDRESS' }));
    if (closes) odd.world.destroy(40, STUCK);
    else odd.main.end('exit', { code: 1 });
    waitIn([a, b]);
    end(closes ? job.ranks : [a, b], 10 * SECOND);
    const { rule, message, culpritRanks, related } = await onlyAlarm(t, job);
    t.deepEqual([rule, culpritRanks, related.at(-1).role], ['context-poisoned', [1], 'consequence']);
    t.regex(message, / As a result, ranks 0, 2 waited in ncclAllReduce\.$/);
  }
});

test("a rank that waits for its own kernel keeps that finding, which takes in the others'", async (t) => {
  const job = running(3);
  const [a, odd, b] = job.ranks;
  odd.launch(0, 30, { name: 'endless' });
  odd.main.call('cuCtxSynchronize', {}, at(31, STUCK));
  waitIn([a, b]);
  end(job.ranks, 10 * SECOND);
  t.deepEqual(await job.alarms(), ['unfinished-call@31 waited-for@30 consequence@10']);
  t.deepEqual((await onlyAlarm(t, job)).culpritRanks, [1]);
});

function mismatched(ns) {
  const job = running(3);
  waitIn(job.ranks, ({ world, rank }) => (rank === 1 ? world.broadcast(12) : world.allReduce(10)));
  end(job.ranks, ns, 'abrupt', { signal: 'SIGTERM' });
  return job;
}

test('however short the wait that follows a mismatch, it is folded into it', async (t) => {
  t.like(await onlyAlarm(t, mismatched(300 * MS)), { rule: 'collective-mismatch', culpritRanks: [1] });
});

test("a later start's hang is not folded into the mismatch of an earlier one", async (t) => {
  const later = running(3, (rank) => ({ pid: 900 + rank, epochMs: 1.76e12, origin: 10n ** 13n }));
  waitIn(later.ranks.slice(0, 2));
  end(later.ranks, 60 * SECOND);
  const { findings } = await check({
    processes: [mismatched(9 * SECOND), later].flatMap((job) => job.trace().processes),
  });
  t.deepEqual(findings.map(({ rule, culpritRanks }) => `${rule} ${culpritRanks}`).sort(), [
    'collective-mismatch 1',
    'unfinished-call 2',
  ]);
});

test('the hang that follows a mismatch is folded into it', async (t) => {
  const job = running(3);
  waitIn(job.ranks, ({ world, rank }) => (rank === 1 ? world.broadcast(12) : world.allReduce(10)));
  end(job.ranks, 10 * SECOND);
  const { rule, related } = await onlyAlarm(t, job);
  t.is(rule, 'collective-mismatch');
  t.like(related.at(-1), { label: 'as a result, ranks 0-2 hang here', call: { location: { line: 11 } } });
});

test('where all have issued it, or the absent rank is not in the trace, nobody is blamed', async (t) => {
  const job = running(3);
  waitIn(job.ranks);
  end(job.ranks, 10 * SECOND);
  const whole = await onlyAlarm(t, job);
  t.is(whole.message, 'For 10.0 s, ranks 0-2 waited in ncclAllReduce, which all its ranks have issued.');

  const part = running(2);
  const sides = part.communicator([0, 1], 2, 8);
  waitIn(part.ranks, ({ rank }) => sides[rank].allReduce(20));
  end(part.ranks, 10 * SECOND);
  const partial = await onlyAlarm(t, part);
  t.regex(partial.message, /the trace lacks 6 ranks that must take part/);
  t.deepEqual([whole.culpritRanks, partial.culpritRanks], [undefined, undefined]);
});

test('a rank that never comes to make a communicator is the cause', async (t) => {
  const job = running(3);
  for (const rank of [0, 2])
    job.ranks[rank].main.call('ncclCommInitRank', { identity: 99, rank, nranks: 3 }, at(5, STUCK));
  job.ranks[1].main.wait(5 * MS).sample('data.py:3');
  end(job.ranks, 10 * SECOND);
  const { message, sites } = await onlyAlarm(t, job);
  t.regex(message, /^Rank 1 .* waited for it in ncclCommInitRank\.$/);
  t.is(sites[0].location.line, 3);
});

test('ranks that abort the communicator had waited, unless they then made another', async (t) => {
  for (const recovers of [false, true]) {
    const job = running(3);
    const [a, , b] = job.ranks;
    for (const { world } of [a, b]) world.allReduce(10);
    a.main.wait(60 * SECOND);
    for (const { world } of [a, b]) world.destroy(50, {}, 'ncclCommAbort');
    for (const rank of [a, b]) rank.sync(11);
    if (recovers) job.communicator([0, 2]);
    end(job.ranks, SECOND, 'abrupt');
    t.deepEqual(
      (await alarmsOf(job)).map(({ culpritRanks }) => culpritRanks),
      recovers ? [] : [[1]],
    );
  }
});

test('a rank that is busy with work of its own is not said to be stuck', async (t) => {
  const job = running(2);
  const [odd, other] = job.ranks;
  waitIn([other]);
  for (let turn = 0; turn < 100; turn++) {
    odd.main.wait(100 * MS);
    odd.launch(0, 30);
  }
  odd.launch(0, 30, STUCK);
  end(job.ranks, MS, 'running');
  const { message, severity } = await onlyAlarm(t, job);
  t.is(message, 'Rank 0 went on with other work for 10.0 s, while rank 1 waits for it in ncclAllReduce.');
  t.is(severity, 'warning');
});

test('ranks that stand alike are listed once', async (t) => {
  const job = running(260);
  waitIn(job.ranks);
  end(job.ranks, 10 * SECOND);
  const result = await job.check();
  t.deepEqual(
    result.unfinished.map(({ process, alikeRanks }) => [process.rank, alikeRanks.length]),
    [[0, 259]],
  );
  const lines = [...checkLines(result, { sources: new Sources([]) })].map((line) => render(line));
  t.true(lines.includes('  the same on ranks 1-259'));
  t.true(lines.length < 30);
});
