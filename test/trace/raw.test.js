import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import test from 'ava';
import { openTrace } from '../../dist/trace/open.js';
import { noteEnding } from '../../dist/trace/raw/header.js';
import { ChunkHeader, ChunkKind, Header, PAGE } from '../../dist/trace/raw/layout.js';
import { buildTrace, callsOf } from '../helpers/build-trace.js';
import { folderWith } from '../helpers/folder.js';
import { basics, callChunk, chunk, definitionChunk, free, long, openBytes, rawFile } from './craft.js';

function open(t, chunks, editHeader) {
  return openBytes(folderWith(t), rawFile([definitionChunk(basics), ...chunks], editHeader)).processes[0];
}

test('ticks become whole nanoseconds along the valid reading, however large they are', (t) => {
  const first = 2n ** 60n + 1n;
  const setClock = (header) => {
    const write = (at, ...words) => {
      for (const [place, word] of words.entries()) header.writeBigUInt64LE(word, at + 8 * place);
    };
    write(Header.firstReading, first, 500n, 1_700_000_000_123_456_000n);
    write(Header.readings, first + 1n, 999_999n, 0n);
    write(Header.readings + Header.readingSize, first + 3000n, 1500n, 0n);
    header.writeUInt32LE(1, Header.latestReading);
  };
  const call = {
    function: 1,
    inputs: [5],
    start: long(first + 31n),
    end: long(first + 3n * 10n ** 12n),
    returned: true,
  };
  const process = open(t, [callChunk([{ thread: 1 }, { call }], first)], setClock);
  t.like(callsOf(process)[0], { start: 10, end: 1e12 });
  t.like(process.info, { origin: 500n, originEpochMs: 1_700_000_000_123.456 });
});

test('the order of the file is not the order of time, and a chunk passes from thread to thread', (t) => {
  const late = callChunk([{ thread: 1 }, free(50), { mark: { time: 60 } }, { thread: 2 }, free(70)], 50n);
  const early = callChunk([{ thread: 1 }, free(10)], 10n);
  const calls = callsOf(open(t, [late, Buffer.alloc(2 * PAGE), early]));
  t.deepEqual(
    calls.map(({ start, thread }) => [start, thread.id]),
    [
      [10, 1],
      [50, 1],
      [70, 2],
    ],
  );
});

test('a time that runs backwards is held at the one before', (t) => {
  const calls = callsOf(open(t, [callChunk([{ thread: 1 }, free(50), free(40)])]));
  t.like(calls[1], { start: 50, end: 50 });
});

test('an addendum amends the latest call of its depth', (t) => {
  const kernels = definitionChunk({
    kernel: [
      { id: 1, name: 'guess' },
      { id: 2, name: 'real' },
    ],
  });
  const records = [
    { thread: 1 },
    { addendum: { kernel: 2 } },
    free(10, { end: 30, kernel: 1, items: [1] }),
    free(20, { depth: 1, kernel: 1, items: [1] }),
    { addendum: { kernel: 2, items: [8, 9] } },
    { addendum: { depth: 1, address: { region: 3, managed: true } } },
  ];
  const [outer, inner] = callsOf(open(t, [kernels, callChunk(records)]));
  t.like(outer, { kernel: { name: 'real' }, items: [8, 9], detail: undefined });
  t.like(inner, { kernel: { name: 'guess' }, items: [1], detail: { address: { region: 'heap', managed: true } } });
});

test('late fields count only once they are committed', (t) => {
  const call = { function: 2, start: 10, outputs: [77], result: 2, end: 20, returned: false };
  t.like(callsOf(open(t, [callChunk([{ thread: 1 }, { call }])]))[0], {
    args: [0],
    result: -1,
    end: Number.POSITIVE_INFINITY,
  });
});

test('a later definition replaces an earlier one, and counters add up', (t) => {
  const counters = Buffer.from(BigUint64Array.of(0n, 0n, 2n ** 33n, 1n).buffer);
  const process = open(t, [
    definitionChunk({
      property: [
        { key: 'k', value: 'old' },
        { key: 'k', value: 'new' },
      ],
      thread: [{ id: 1, name: 'named' }],
    }),
    chunk(ChunkKind.counters, counters),
    chunk(ChunkKind.counters, counters),
  ]);
  t.is(process.properties.get('k'), 'new');
  t.is(process.threads[0].name, 'named');
  t.like(process.counts, [{ fn: { name: 'cuMemFree' }, byProgram: 2 ** 34, byRecorder: 2 }]);
});

test('a name that is not UTF-8 is kept as far as it can be', (t) => {
  const text = Buffer.of((4 << 3) | 2, 6, 8, 1, 18, 2, 0x41, 0xc3);
  const process = open(t, [chunk(ChunkKind.definitions, text)]);
  t.is(process.text(1), 'A\uFFFD');
  t.deepEqual(process.losses, []);
});

test('what a later recorder adds is passed over', (t) => {
  const params = [{ name: 'new', type: 'tensor', role: 'borrowed' }];
  const process = open(t, [
    chunk(99, Buffer.from('a new kind of chunk')),
    definitionChunk({ function: [{ id: 3, name: 'cuNew', params }] }),
    callChunk([{ thread: 1 }, { mark: { kind: 99, time: 5 } }, free(10, { function: 3, flags: 0x11 })]),
  ]);
  t.like(callsOf(process), [{ flags: 1, fn: { params: [{ type: 'opaque', role: undefined }] } }]);
  t.deepEqual(process.losses, []);
});

test('a chunk whose header was not finished is no damage', (t) => {
  const unfinished = chunk(ChunkKind.calls, Buffer.alloc(0)).fill(0, 0, ChunkHeader.kind);
  t.deepEqual(open(t, [unfinished]).losses, []);
});

test("the header's loss says why, how many and from when", (t) => {
  const process = open(t, [], (header) => {
    header.writeUInt32LE(2, Header.lossBits);
    header.writeBigUInt64LE(12n, Header.lostCalls);
    header.writeBigUInt64LE(900n, Header.lossTicks);
  });
  const reason = 'the disk was full or a file size limit was reached, so 12 calls were not recorded';
  t.deepEqual(process.losses, [{ kind: 'tail', reason, from: 900, to: Number.POSITIVE_INFINITY }]);
});

test('an ending is the last sign of life, even after the exit began', (t) => {
  const calls = [callChunk([{ thread: 1 }, free(10, { end: 500 })]), callChunk([{ thread: 2 }, free(100)], 100n)];
  const marked = (offset, ticks) => (header) => header.writeBigUInt64LE(ticks, offset);
  t.deepEqual(open(t, calls).ending, { kind: 'abrupt', signal: undefined, time: 500 });
  t.deepEqual(open(t, calls, marked(Header.exitTicks, 200n)).ending, { kind: 'exit', time: 500 });
  t.deepEqual(open(t, calls, marked(Header.execTicks, 800n)).ending, { kind: 'exec', time: 800 });
});

test('a signal or a timeout can be noted afterwards', (t) => {
  for (const ending of [
    { kind: 'timeout', time: 9e9 },
    { kind: 'abrupt', signal: 'SIGKILL', time: 8e9 },
  ]) {
    const { path } = open(t, []);
    noteEnding(path, ending);
    t.deepEqual(openTrace([path]).processes[0].ending, ending);
  }
});

const BOOT_ID = '/proc/sys/kernel/random/boot_id';
const onLinux = existsSync(BOOT_ID) ? test : test.skip;

/** A raw file that claims to come from this very process. */
function ownFile(options) {
  const bootId = readFileSync(BOOT_ID, 'utf8').trim();
  const { pid, execPath: executable } = process;
  const main = buildTrace({ pid, executable, bootId, host: hostname(), epochMs: Date.now(), ...options });
  main.call('cuInit');
  return main.end('abrupt');
}

onLinux('a file is running only while the process that wrote it lives', (t) => {
  const kindOf = (options) => openTrace(ownFile(options).raw()).processes[0].ending.kind;
  t.is(kindOf({}), 'running');
  t.is(kindOf({ pid: spawnSync('true').pid }), 'abrupt');
  t.is(kindOf({ epochMs: Date.now() - 86_400_000 }), 'abrupt', 'the pid was reused');
  t.is(kindOf({ executable: '/another/program' }), 'abrupt', 'the pid is from another namespace');
  t.is(kindOf({ bootId: 'another boot' }), 'abrupt');
  t.is(kindOf({ host: 'another-host' }), 'abrupt');
});

onLinux('a running file reads the same however far it grows after it was opened', (t) => {
  const main = ownFile({});
  let path;
  let opened;
  const nested = () => {
    [path] = main.raw();
    [opened] = openTrace([path]).processes;
    main.call('cuMemFree');
  };
  main.call('cudaMalloc', {}, { nested });
  writeFileSync(path, readFileSync(main.raw()[0]));
  const summary = (process) => callsOf(process).map(({ fn, result, args }) => [fn.name, result, args[0] !== 0]);
  t.deepEqual(summary(opened), [
    ['cuInit', 0, false],
    ['cudaMalloc', -1, false],
  ]);
  t.deepEqual(opened.losses, []);
  t.deepEqual(summary(openTrace([path]).processes[0])[1], ['cudaMalloc', 0, true]);
});
