import test from 'ava';
import { buildTrace } from '../helpers/build-trace.js';
import { at, MS, outline, scenario } from './scenario.js';

const SECOND = 1000 * MS;
const stuck = (line) => at(line, { returns: false });

test('a killed process gets the whole chain', async (t) => {
  const p = scenario();
  const [dptr, dropper, loader] = [p.allocate(), p.thread(), p.thread()];
  p.launch(p.stream(), 10);
  dropper.call('cuMemFree', { dptr }, stuck(20));
  loader.wait(SECOND).call('cuMemAlloc', { bytesize: 256 }, stuck(30));
  p.main.wait(4 * SECOND).end('abrupt', { signal: 'SIGKILL' });
  const result = await p.check();
  t.deepEqual(outline(result), ['unfinished-call@20 waited-for@10', 'unfinished-call@30 blocked-by@20 waited-for@10']);
  const [{ threads, pendingKernels, ending }] = result.unfinished;
  t.is(ending, 'killed by SIGKILL');
  t.deepEqual(
    threads.map(({ state, call, ageMs }) => [state, call.location.line, Math.round(ageMs / 1000)]),
    [
      ['stuck', 30, 4],
      ['stuck', 20, 5],
      ['outside', 10, 5],
    ],
  );
  t.deepEqual(
    pendingKernels.map(({ location }) => location.line),
    [10],
  );
});

test('endless polling is waiting, whatever else the loop asks; polling that ended is not', async (t) => {
  const polling = async (finishes) => {
    const p = scenario();
    const [hStream, hEvent] = [p.stream(), p.event()];
    p.launch(hStream, 10);
    p.main.call('cuEventRecord', { hEvent, hStream });
    for (let round = 0; round < 20; round++) {
      p.main.wait(100 * MS).call('cuEventQuery', { hEvent }, at(12, { result: 'CUDA_ERROR_NOT_READY' }));
      p.main.call('cuCtxSetCurrent', { ctx: p.context });
    }
    if (finishes) p.main.call('cuEventQuery', { hEvent }, at(12));
    p.main.end('timeout');
    return p.alarms();
  };
  t.deepEqual(await polling(false), ['unfinished-call@12 waited-for@10']);
  t.deepEqual(await polling(true), []);
});

test('of many ranks, the one that is not in CUDA comes first', async (t) => {
  const first = buildTrace({ rank: 0 });
  const ranks = [first, ...[1, 2, 3].map((rank) => first.process({ rank }))].map((main) => scenario({}, main));
  for (const [rank, p] of ranks.entries()) {
    if (rank === 2) continue;
    const hStream = p.stream();
    p.launch(hStream, 10, { name: 'ncclAllReduce' });
    p.main.call('cuStreamSynchronize', { hStream }, stuck(11));
  }
  first.wait(60 * SECOND);
  for (const { main } of ranks) main.end('timeout');
  const result = await ranks[0].check();
  t.deepEqual(
    result.unfinished.map(({ process, odd }) => [process.rank, odd]),
    [[2, 'it is not in CUDA, while others wait in it'], ...[0, 1, 3].map((rank) => [rank, undefined])],
  );
  t.deepEqual(outline(result), ['unfinished-call@11 waited-for@10']);
  t.deepEqual(result.findings[0].ranks, [0, 1, 3]);
});

test('a crash is put on the call that was not merely waiting', async (t) => {
  const p = scenario();
  const [hStream, waiter, dstDevice] = [p.stream(), p.thread(), p.allocate()];
  p.launch(hStream, 10, { thread: waiter });
  waiter.call('cuStreamSynchronize', { hStream }, stuck(11));
  p.main.call('cuMemcpyHtoD', { dstDevice, srcHost: 0x10, ByteCount: 64 }, stuck(20));
  p.main.end('abrupt', { signal: 'SIGSEGV' });
  t.deepEqual(await p.alarms(), ['unfinished-call@20']);
});

test('a thread that is still in a call at a normal exit is nothing', async (t) => {
  const p = scenario();
  p.thread().call('cuStreamSynchronize', { hStream: p.stream() }, stuck(11));
  p.main.wait(SECOND).end('exit');
  const result = await p.check();
  t.deepEqual(outline(result), []);
  t.is(result.unfinished, undefined);
});

test('a stuck call says where a working thread is that has long been outside CUDA', async (t) => {
  const p = scenario();
  const [hStream, feeder, watcher] = [p.stream(), p.thread(), p.thread()];
  p.launch(hStream, 10, { thread: feeder });
  feeder.wait(5 * MS).sample('feeder.py:7');
  watcher.sample('watcher.py:3');
  p.main.call('cuStreamSynchronize', { hStream }, stuck(11));
  p.main.wait(60 * SECOND).end('timeout');
  const [{ sites }] = (await p.check()).findings;
  t.deepEqual(
    sites.map(({ label, location }) => [label, location.line]),
    [['thread 2 was here, outside CUDA, for 60.0 s', 7]],
  );
});
