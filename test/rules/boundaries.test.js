// A pointer to a freed buffer that lies directly after another argument's.
import test from 'ava';
import { at, scenario } from './scenario.js';

const [BASE, SIZE] = [0x7f00_0000_0000, 4096];
const NEXT = BASE + SIZE;
/** scale(float*, float*, int) and fill(float*, float*, float). */
const [COUNTED, RANGE] = ['_Z5scalePfS_i', '_Z4fillPfS_f'];

function adjacent(name) {
  const p = scenario();
  const { main } = p;
  main.call('cuMemAlloc', { bytesize: SIZE, dptr: BASE });
  const kernel = { name, paramOffsets: [0, 8, 16], paramSizes: [8, 8, 4] };
  const stream = p.stream();
  return {
    ...p,
    allocate: (bytesize = SIZE) => main.call('cuMemAlloc', { bytesize, dptr: NEXT }, at(2)),
    clear: () => main.call('cuMemsetD8Async', { dstDevice: NEXT, N: 16, hStream: stream }),
    useElsewhere: () => p.launch(stream, 5, { pointers: [NEXT] }),
    free: () => main.call('cuMemFree', { dptr: NEXT }, at(3)),
    run: (pointers = [BASE, NEXT]) => p.launch(stream, 10, { pointers, kernel }),
    capture(run) {
      main.call('cuStreamBeginCapture', { hStream: stream });
      run();
      const hGraph = main.call('cuStreamEndCapture', { hStream: stream }).phGraph;
      const hGraphExec = main.call('cuGraphInstantiateWithFlags', { hGraph }).phGraphExec;
      return () => main.call('cuGraphLaunch', { hGraphExec, hStream: stream }, at(20));
    },
  };
}

const FOUND = ['use-after-free@10 destroyed@3 created@2'];
const IN_GRAPH = ['use-after-free@20 destroyed@3 earlier@10 created@2'];

function graphOf(p, before) {
  before();
  const launch = p.capture(() => p.run());
  launch();
  p.free();
  launch();
}

for (const [title, kernel, expected, run] of [
  [
    'alive and in use at an earlier launch',
    COUNTED,
    FOUND,
    (p) => [p.allocate(), p.clear(), p.run(), p.free(), p.run()],
  ],
  ['shared with another kernel', COUNTED, FOUND, (p) => [p.allocate(), p.run(), p.useElsewhere(), p.free(), p.run()]],
  [
    'as large as its neighbour and given to no other kernel',
    RANGE,
    FOUND,
    (p) => [p.allocate(), p.clear(), p.run(), p.free(), p.run()],
  ],
  [
    'swapped with its neighbour at each launch',
    RANGE,
    FOUND,
    (p) => [p.allocate(), p.run([NEXT, BASE]), p.free(), p.run()],
  ],
  ['in use when a graph was captured', COUNTED, IN_GRAPH, (p) => graphOf(p, () => [p.allocate(), p.clear()])],
  ['never in use', COUNTED, [], (p) => [p.allocate(), p.run(), p.free(), p.run()]],
  ['freed before the first launch', COUNTED, [], (p) => [p.allocate(), p.clear(), p.free(), p.run(), p.run()]],
  [
    'made only after the first launch',
    COUNTED,
    [],
    (p) => [p.run(), p.allocate(), p.clear(), p.run(), p.free(), p.run()],
  ],
  ['of another size than the range', RANGE, [], (p) => [p.allocate(512), p.clear(), p.run(), p.free(), p.run()]],
  ["another kernel's, beside a range", RANGE, [], (p) => [p.allocate(), p.useElsewhere(), p.run(), p.free(), p.run()]],
  ['unused beside a captured range', RANGE, [], (p) => graphOf(p, () => p.allocate())],
  ["another kernel's, beside a captured range", RANGE, [], (p) => graphOf(p, () => [p.allocate(), p.useElsewhere()])],
]) {
  test(`a freed neighbour that was ${title} is ${expected.length > 0 ? 'reported' : 'taken for the end of a range'}`, async (t) => {
    const p = adjacent(kernel);
    run(p);
    t.deepEqual(await p.alarms(), expected);
  });
}
