import test from 'ava';
import { buildTrace } from '../helpers/build-trace.js';
import { exported } from './outputs.js';
import { MS, started } from './programs.js';

const on = (events, name) => events.filter(({ track }) => track.name === name);
const story = (events) => events.map(({ type, name }) => (type === 'begin' ? name : type));

test('calls nest on their threads, and one that never returned ends with the trace', async (t) => {
  const { main } = started();
  const worker = main.thread({ name: 'loader' });
  worker.call('cuCtxSetCurrent', { ctx: main.context });
  const nested = () => worker.call('cuMemAlloc', { bytesize: 1 }, { result: 'CUDA_ERROR_OUT_OF_MEMORY' });
  const { start, end } = worker.call('cudaMalloc', {}, { nested, site: 'load.cu:7 load' });
  worker.call('cuCtxSynchronize', {}, { returns: false });
  const events = on(await exported(t, [main.pack()]), 'thread 2 "loader"').slice(2);
  t.deepEqual(story(events), ['cudaMalloc', 'cuMemAlloc', 'end', 'end', 'cuCtxSynchronize', 'end']);
  t.deepEqual([events[0].time, events[3].time], [start, end]);
  t.like(events, [{ args: { location: 'load.cu:7 in load' } }, { args: { result: 'CUDA_ERROR_OUT_OF_MEMORY' } }]);
  t.truthy(events[5].args.unfinished);
});

test('ranges that overlap without nesting keep their own ends', async (t) => {
  const { main } = started();
  main.push('first', { domain: 1, at: 10 * MS });
  main.push('second', { domain: 2, at: 20 * MS });
  main.pop({ domain: 1, at: 30 * MS });
  main.pop({ domain: 2, at: 40 * MS });
  const events = on(await exported(t, [main.pack()]), 'thread 1: NVTX');
  const timesOf = (name) => {
    const { track } = events.find((event) => event.name === name);
    return events.filter((event) => event.track === track).map(({ time }) => time / MS);
  };
  t.deepEqual([...timesOf('first'), ...timesOf('second')], [10, 30, 20, 40]);
});

test('each stall has a flow from its own cause, and memory has a counter', async (t) => {
  const { main, stall } = started();
  const stalls = [stall(30 * MS), stall(90 * MS), stall(60 * MS)];
  const events = await exported(t, [main.pack()]);
  const flows = on(events, 'findings')
    .filter(({ name }) => name === 'warning: implicit-sync')
    .map(({ args, endedFlows: [flow] }) => [events.find(({ flows }) => flows.includes(flow)).args.call, args.call]);
  t.deepEqual(
    flows,
    stalls.map(({ cause, free }) => [cause.index, free.index]),
  );
  t.deepEqual(
    on(events, 'device memory').map(({ value }) => value >> 20),
    [1, 0, 1, 0, 1, 0],
  );
});

test('tracks are ordered by a parent whose order Perfetto obeys: one that is not a process', async (t) => {
  const { main, stall } = started();
  main.range('step', () => stall(30 * MS));
  const tracks = [...new Set((await exported(t, [main.pack()])).map(({ track }) => track))];
  const EXPLICIT = 3;
  for (const { parent } of tracks) t.like(parent, { childOrdering: EXPLICIT, isProcess: false });
  t.regex(
    tracks
      .sort((a, b) => a.rank - b.rank)
      .map(({ name }) => name)
      .join(),
    /^findings,thread 1: NVTX,thread 1,stream .*: pending,stream .*: submissions,contexts,device memory$/,
  );
});

test('processes that share a pid stay apart, and a loss is marked', async (t) => {
  const { main } = started(buildTrace({ pid: 7, host: 'one', rank: 0 }));
  started(main.process({ pid: 7, host: 'two', rank: 1 })).main.lose({ reason: 'the disk filled up' });
  const trace = main.pack();
  const pidsOf = (events) => new Set(events.map(({ track }) => track.process.pid));
  const events = await exported(t, [trace]);
  t.is(pidsOf(events).size, 2);
  t.like(on(events, 'lost calls'), [{ name: 'incomplete: the disk filled up' }]);
  t.deepEqual(pidsOf(await exported(t, [trace, '--process', '1'])), new Set([7]));
});

test('names survive when there are more than the tables of strings hold', async (t) => {
  const { main } = started();
  const names = Array.from({ length: 51_000 }, (_, step) => `step ${step}`);
  for (const name of names) main.range(name, () => {});
  const begun = on(await exported(t, [main.pack()]), 'thread 1: NVTX').filter(({ type }) => type === 'begin');
  t.is(begun.map(({ name }) => name).join(), names.join());
});
