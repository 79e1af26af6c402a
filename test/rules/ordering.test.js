// Order that the calls show only in part, or that the clock gets wrong.
import test from 'ava';
import { at, outline, scenario } from './scenario.js';

const SIZE = 4096;

function twoStreams() {
  const p = scenario();
  const [data, flag, host] = [p.allocate(), p.allocate(4), p.pin()];
  const { main } = p;
  return {
    ...p,
    data,
    flag,
    a: p.stream(),
    b: p.stream(),
    fill: (hStream, line = 10) => main.call('cuMemsetD8Async', { dstDevice: data, N: SIZE, hStream }, at(line)),
    read: (hStream, line = 20) =>
      main.call('cuMemcpyDtoHAsync', { dstHost: host, srcDevice: data, ByteCount: SIZE, hStream }, at(line)),
    write: (stream, addr = flag) => main.call('cuStreamWriteValue32', { stream, addr, value: 1 }, at(11)),
    wait: (stream) => main.call('cuStreamWaitValue32', { stream, addr: flag, value: 1 }),
    sync: (hStream) => main.call('cuStreamSynchronize', { hStream }),
  };
}

async function races(p) {
  const { findings } = await p.check();
  return findings
    .filter(({ rule }) => rule === 'stream-race')
    .map(({ severity, call }) => `${severity}@${call.location.line}`);
}

const programs = {
  'a value wait': [[], (p) => [p.fill(p.a), p.write(p.a), p.wait(p.b), p.read(p.b)]],
  'a value wait that is submitted before its write': [[], (p) => [p.wait(p.b), p.read(p.b), p.fill(p.a), p.write(p.a)]],
  'a value wait that the host has seen pass': [
    [],
    (p) => [p.fill(p.a), p.write(p.a), p.wait(p.b), p.sync(p.b), p.read(p.stream())],
  ],
  'a value wait that the legacy stream waits for': [
    [],
    (p) => [p.fill(p.a), p.write(p.a), p.wait(p.stream(0)), p.read(0)],
  ],
  'a semaphore': [
    [],
    (p) => [
      p.fill(p.a),
      p.main.call('cuSignalExternalSemaphoresAsync', { stream: p.a }),
      p.main.call('cuWaitExternalSemaphoresAsync', { stream: p.b }),
      p.sync(p.b),
      p.read(0),
    ],
  ],
  "another process's event": [
    [],
    (p) => [
      p.fill(p.a),
      p.main.call('cuStreamWaitEvent', { hStream: p.b, hEvent: p.main.call('cuIpcOpenEventHandle').phEvent }),
      p.read(p.b),
    ],
  ],
  'a value wait before the last synchronise': [
    ['error@20'],
    (p) => [p.wait(p.b), p.sync(p.b), p.fill(p.a), p.read(p.b)],
  ],
  "a third stream's value wait": [['error@20'], (p) => [p.wait(p.stream()), p.fill(p.a), p.read(p.b)]],
  'a value that the host can poll': [['note@20'], (p) => [p.fill(p.a), p.write(p.a, p.pin(4)), p.read(p.b)]],
  'a value that is written before the access': [
    ['error@20'],
    (p) => [p.write(p.a, p.pin(4)), p.fill(p.a), p.read(p.b)],
  ],
  'a kernel that is given a pinned counter': [
    ['note@20'],
    (p) => [p.fill(p.a), p.launch(p.a, 11, { pointers: [p.pin(4)] }), p.read(p.b)],
  ],
  'a pinned counter on a stream that has waited': [
    ['note@20'],
    (p) => {
      const [hEvent, hStream] = [p.event(), p.stream()];
      p.fill(p.a);
      p.main.call('cuEventRecord', { hEvent, hStream: p.a });
      p.main.call('cuStreamWaitEvent', { hEvent, hStream });
      p.launch(hStream, 11, { pointers: [p.pin(4)] });
      p.read(p.b);
    },
  ],
  'a kernel that is given a large pinned buffer': [
    ['warning@20'],
    (p) => [p.fill(p.a), p.launch(p.a, 11, { pointers: [p.pin(1 << 20)] }), p.read(p.b)],
  ],
  'a download of one word': [
    ['warning@20'],
    (p) => [
      p.fill(p.a),
      p.main.call('cuMemcpyDtoHAsync', { dstHost: p.pin(4), srcDevice: p.flag, ByteCount: 4, hStream: p.a }),
      p.read(p.b),
    ],
  ],
  "a graph's host node": [
    [],
    (p) => {
      p.main.call('cuStreamBeginCapture', { hStream: p.a });
      p.fill(p.a);
      p.main.call('cuLaunchHostFunc', { hStream: p.a, fn: 0x401000 });
      const hGraph = p.main.call('cuStreamEndCapture', { hStream: p.a }).phGraph;
      const hGraphExec = p.main.call('cuGraphInstantiateWithFlags', { hGraph }).phGraphExec;
      p.main.call('cuGraphLaunch', { hGraphExec, hStream: p.a });
      p.main.thread().callback(0x401000);
      p.read(p.b);
    },
  ],
  'a wait of the whole context': [[], (p) => waitInContext(p, p.context)],
  'a wait of another context': [
    ['error@20'],
    (p) => {
      const other = p.main.call('cuCtxCreate', { dev: 1 }).pctx;
      p.main.call('cuCtxPopCurrent');
      waitInContext(p, other);
    },
  ],
  'an event of the whole context': [
    [],
    (p) => {
      const hEvent = p.event();
      p.fill(p.a);
      p.main.call('cuCtxRecordEvent', { hCtx: p.context, hEvent });
      p.main.call('cuStreamWaitEvent', { hStream: p.b, hEvent });
      p.read(p.b);
    },
  ],
  'an unknown entry point': [['note@20'], (p) => [p.fill(p.a), p.main.count('cuStreamNewKindOfWait', 1), p.read(p.b)]],
};

function waitInContext(p, hCtx) {
  const hEvent = p.event();
  p.fill(p.a);
  p.main.call('cuEventRecord', { hEvent, hStream: p.a });
  p.main.call('cuCtxWaitEvent', { hCtx, hEvent });
  p.read(p.b);
}

for (const [title, [expected, run]] of Object.entries(programs)) {
  test(`a write and a read with ${title} give ${expected[0]?.split('@')[0] ?? 'no race'}`, async (t) => {
    const p = twoStreams();
    run(p);
    t.deepEqual(await races(p), expected);
  });
}

test('a plain memset of managed memory is over when it returns', async (t) => {
  const p = scenario();
  const { dptr } = p.main.call('cuMemAllocManaged', { bytesize: SIZE, flags: 1 });
  p.main.call('cuMemsetD8', { dstDevice: dptr, N: SIZE });
  p.launch(p.stream(), 10, { pointers: [dptr] });
  t.deepEqual(await p.alarms(), []);
});

test('a value is not written to freed memory', async (t) => {
  const p = twoStreams();
  p.main.call('cuMemFree', { dptr: p.flag }, at(5));
  p.write(p.a);
  t.deepEqual(await p.alarms(), ['use-after-free@11 destroyed@5 created@1']);
});

test('a race with a destroyed stream whose handle came back leads to the destroy', async (t) => {
  const p = twoStreams();
  const { dptr } = p.main.call('cuMemAllocAsync', { bytesize: SIZE, hStream: p.a }, at(5));
  p.main.call('cuStreamDestroy', { hStream: p.a }, at(6));
  p.main.call('cuStreamCreate', { Flags: 1, phStream: p.a });
  p.main.call('cuMemFreeAsync', { dptr, hStream: p.a }, at(7));
  const result = await p.check();
  t.deepEqual(outline(result), ['stream-race@7 conflicts-with@5 destroyed@6']);
  t.regex(result.findings[0].message, /since destroyed/);
});

const [START, BRIEF] = [1e9, { duration: 50 }];

for (const [skew, expected] of [
  [110, []],
  [5000, ['use-after-free@13 destroyed@12 created@11']],
]) {
  test(`an address that is handed out ${skew} ns before another thread frees it`, async (t) => {
    const p = scenario();
    const [dptr, other] = [p.allocate(), p.thread('other')];
    other.call('cuMemAlloc', { bytesize: SIZE, dptr }, at(11, { at: START, ...BRIEF }));
    p.main.call('cuMemFree', { dptr }, at(12, { at: START + 50 + skew, ...BRIEF }));
    other.call('cuMemsetD8', { dstDevice: dptr, N: SIZE }, at(13, { at: START + 1e5 }));
    t.deepEqual(await p.alarms(), expected);
  });
}

test("a handle that is handed out just before another thread destroys it is that thread's old one", async (t) => {
  const p = scenario();
  const [hEvent, other] = [p.event(), p.thread('other')];
  other.call('cuEventCreate', { phEvent: hEvent }, { at: START, ...BRIEF });
  p.main.call('cuEventDestroy', { hEvent }, { at: START + 160, ...BRIEF });
  other.call('cuEventRecord', { hEvent }, { at: START + 1e5 });
  t.deepEqual(await p.alarms(), []);
});

test('a use that seems to begin just before its allocation returns is not held against the freed one before', async (t) => {
  const p = scenario();
  const [dptr, other] = [p.allocate(), p.thread('other')];
  p.main.call('cuMemFree', { dptr });
  other.call('cuMemAlloc', { bytesize: SIZE, dptr }, { at: START, duration: 1000 });
  p.main.call('cuMemsetD8', { dstDevice: dptr, N: SIZE }, { at: START + 900, duration: 3000 });
  t.deepEqual(await p.alarms(), []);
});
