// Sends and receives without a partner, in made-up jobs.
import test from 'ava';
import { hang, mismatchesOf, stepping } from './jobs.js';

const [next, previous] = [({ rank }) => (rank + 1) % 3, ({ rank }) => (rank + 2) % 3];
const send = (own, line = 10, args = {}) => own.world.send(line, next(own), args);
const receive = (own, line = 11) => own.world.receive(line, previous(own));

/** Each has a step, the line that is reported, and the start of the message. */
const mistakes = {
  'a receive left out': [
    (own, _, odd) => [send(own), odd || receive(own)],
    10,
    "Rank 0's send 8 to rank 1 has no receive",
  ],
  'a send left out': [
    (own, _, odd) => [odd || send(own), receive(own)],
    11,
    "Rank 2's receive 8 from rank 1 has no send",
  ],
  'an extra send': [
    (own, _, odd) => [send(own), receive(own), odd && send(own, 12)],
    12,
    "Rank 1's send 9 to rank 2 has no receive",
  ],
  'another count': [
    (own, _, odd) => [send(own, 10, odd && { count: 3 }), receive(own)],
    10,
    'Send 6 from rank 1 to rank 2 has count 3, but its receive has count 1024',
  ],
  'the wrong peer': [
    (own, _, odd) => [own.world.send(10, odd ? 0 : next(own)), receive(own)],
    10,
    "Rank 1's send 1 to rank 0 has no receive",
  ],
};

for (const [name, [step, line, start]] of Object.entries(mistakes)) {
  test(`${name} is found in a job that finished`, async (t) => {
    const found = await mismatchesOf(stepping({}, step));
    t.like(found, [{ severity: 'error', culpritRanks: [1], lines: [line] }]);
    t.is(found.length, 1);
    t.is(found[0].message.slice(0, start.length), start);
    t.deepEqual(await mismatchesOf(stepping({ oddRank: -1 }, step)), []);
  });
}

/** A pipeline of three stages, after whose good steps each rank makes the calls that `last` lists for it, and hangs. */
function pipeline(last) {
  const calls = {
    take: (own) => own.rank > 0 && receive(own, 10),
    pass: (own) => own.rank < 2 && send(own, 11),
    stray: (own) => own.world.send(13, 0),
    reduce: (own) => own.world.allReduce(12),
  };
  const job = stepping({}, (own) => [calls.take(own), calls.pass(own), calls.reduce(own)]);
  for (const [rank, names] of last.entries()) {
    const own = job.ranks[rank];
    for (const name of names) calls[name](own);
    if (names.length > 0) hang(own);
    else own.main.end('timeout');
  }
  return mismatchesOf(job);
}

test('a receive whose sender went on to a collective is blamed on the sender', async (t) => {
  const found = await pipeline([['pass', 'reduce'], ['take', 'reduce'], ['take']]);
  t.like(found, [{ culpritRanks: [1], lines: [10, 12] }]);
  t.regex(found[0].message, /^Rank 2's receive 9 from rank 1 has no send: .* rank 1 waits in ncclAllReduce/);
});

test('a rank that skipped a collective to get to its receive is blamed for it', async (t) => {
  const found = await pipeline([
    ['pass', 'reduce'],
    ['take', 'pass', 'reduce'],
    ['take', 'take'],
  ]);
  t.like(found, [{ culpritRanks: [2] }]);
});

test('in a circle of waits, the rank that went past its transfer is blamed', async (t) => {
  const found = await pipeline([['reduce'], ['take'], ['take']]);
  t.like(found, [{ culpritRanks: [0], lines: [10, 12] }]);
  t.is(found.length, 1);
});

test('a send from a new line, for which the others wait as in every step, is blamed on its rank', async (t) => {
  t.like(await pipeline([['pass', 'reduce'], ['take', 'stray'], ['take']]), [{ culpritRanks: [1], lines: [13, 12] }]);
});

test('a rank that is only late is no mismatch', async (t) => {
  t.deepEqual(await pipeline([[], ['take'], ['take']]), []);
  t.deepEqual(await pipeline([['pass', 'reduce'], [], ['take']]), []);
});

test('a ring in which all send first blames nobody', async (t) => {
  const job = stepping({ steps: 0 });
  for (const own of job.ranks) [send(own), hang(own)];
  const found = await mismatchesOf(job);
  t.like(found, [{ culpritRanks: [], lines: [10, 10] }]);
  t.is(found.length, 1);
  t.regex(found[0].hint, /ncclGroupStart/);
});
