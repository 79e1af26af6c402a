// The buffers of collectives in the memory and race checks.
import test from 'ava';
import { buildJob } from '../helpers/ranks.js';
import { at } from '../rules/scenario.js';

/** The alarms of a job of two ranks that both run `body`, which is given a buffer of 1,024 floats. */
function alarmsOf(body) {
  const job = buildJob(2);
  for (const rank of job.ranks) {
    const buffer = rank.allocate(4096, 5);
    body(rank, buffer);
    rank.main.call('cuCtxSynchronize');
  }
  return job.alarms();
}

const inPlace = (buffer) => ({ sendbuff: buffer, recvbuff: buffer });
const fill = ({ main }, dstDevice, hStream) => main.call('cuMemsetD8Async', { dstDevice, N: 16, hStream }, at(20));

test('a freed buffer', async (t) => {
  const alarms = await alarmsOf(({ main, world }, dptr) => {
    main.call('cuMemFree', { dptr }, at(9));
    world.allReduce(10, inPlace(dptr));
  });
  t.deepEqual(alarms, ['use-after-free@10 destroyed@9 created@5']);
});

test('an all-gather writes its count for each rank', async (t) => {
  const gather = (sendcount) => alarmsOf(({ world }, buffer) => world.allGather(10, { ...inPlace(buffer), sendcount }));
  t.deepEqual(await gather(512), []);
  t.deepEqual(await gather(513), ['out-of-bounds@10 created@5']);
});

test('a write on another stream races with a collective until that has been waited for', async (t) => {
  const run = (waits) =>
    alarmsOf((rank, buffer) => {
      rank.world.allReduce(10, inPlace(buffer));
      if (waits) rank.sync(11);
      fill(rank, buffer, rank.stream());
    });
  t.deepEqual(await run(false), ['stream-race@20 conflicts-with@10 created@5']);
  t.deepEqual(await run(true), []);
});

test("a group's operations enter their streams at its end", async (t) => {
  const alarms = await alarmsOf((rank, buffer) => {
    rank.main.call('ncclGroupStart');
    rank.world.allReduce(10, inPlace(buffer));
    rank.sync(11);
    rank.main.call('ncclGroupEnd', {}, at(12));
    fill(rank, buffer, rank.stream());
  });
  t.deepEqual(alarms, ['stream-race@20 conflicts-with@10 created@5']);
});

test("a tensor's own life and accesses count, and not its segment's", async (t) => {
  const run = (body) =>
    alarmsOf((rank, segment) => {
      const [tensor, neighbour] = [segment, segment + 2048];
      for (const address of [tensor, neighbour]) rank.main.call('blockAlloc', { address, size: 2048 }, at(6));
      body(rank, tensor, neighbour, () => rank.world.allReduce(10, { ...inPlace(tensor), count: 512 }));
    });
  const dropped = await run(({ main }, address, _, reduce) => [main.call('blockFree', { address }, at(9)), reduce()]);
  t.deepEqual(dropped, ['use-after-free@10 destroyed@9 created@6']);
  const raced = await run((rank, tensor, _, reduce) => [reduce(), fill(rank, tensor, rank.stream())]);
  t.deepEqual(raced, ['stream-race@20 conflicts-with@10 created@6']);
  t.deepEqual(await run((rank, _, neighbour, reduce) => [reduce(), fill(rank, neighbour, rank.stream())]), []);
});
