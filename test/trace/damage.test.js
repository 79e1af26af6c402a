import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { crc32 } from 'node:zlib';
import test from 'ava';
import { limits } from '../../dist/trace/limits.js';
import { SectionHeader, SectionKind } from '../../dist/trace/packed/layout.js';
import { parseSection } from '../../dist/trace/packed/sections.js';
import { ChunkHeader, ChunkKind, PAGE } from '../../dist/trace/raw/layout.js';
import { encode } from '../../dist/trace/schema.js';
import { callsOf } from '../helpers/build-trace.js';
import { folderWith } from '../helpers/folder.js';
import { reasonsOf } from './contents.js';
import {
  basics,
  callChunk,
  callPayload,
  chunk,
  definitionChunk,
  free,
  long,
  openBytes,
  packedFile,
  rawFile,
} from './craft.js';
import { buildLong } from './sample.js';

const summary = ({ fn, thread, start, end, args }) => `${fn.name} ${thread.id} ${start} ${end} ${args}`;

function read(folder, bytes) {
  const trace = openBytes(folder, bytes);
  return { calls: trace.processes.flatMap(callsOf).map(summary), reasons: reasonsOf(trace), trace };
}

function sectionsOf(bytes) {
  const sections = [];
  for (let at = 16; at < bytes.length; at += SectionHeader.payload + sections.at(-1).stored) {
    sections.push(parseSection(bytes.subarray(at), at));
  }
  return sections;
}

function twoRanks(calls) {
  const main = buildLong(calls, 2, { rank: 0 });
  main.process({ rank: 1 }).call('cuInit');
  return readFileSync(main.pack());
}

test('a raw file cut at any byte gives every whole record, and says that it is cut', (t) => {
  const folder = folderWith(t);
  const records = [{ thread: 1 }, free(10), free(20), free(30)];
  const bytes = rawFile([definitionChunk(basics), callChunk(records)], (header) => header.writeUInt32LE(3 * PAGE, 56));
  const whole = read(folder, bytes);
  const ends = [2, 3, 4].map((count) => 2 * PAGE + ChunkHeader.payload + callPayload(records.slice(0, count)).length);
  // Further into a page there are only zeros.
  const sizes = Array.from(bytes.keys()).filter((size) => size > 0 && (size % PAGE < 200 || size % PAGE === PAGE - 1));
  const wrong = sizes.filter((size) => {
    const { calls, reasons } = read(folder, bytes.subarray(0, size));
    const expected = whole.calls.slice(0, ends.filter((end) => end <= size).length);
    return !isDeepStrictEqual([calls, reasons], [expected, [`the file is cut short at byte ${size}`]]);
  });
  t.deepEqual([whole.calls.length, whole.reasons, wrong], [3, [], []]);
});

test('a packed file cut at any byte gives every whole block, and says that it is cut', (t) => {
  const folder = folderWith(t);
  const bytes = twoRanks(70);
  const whole = read(folder, bytes);
  const blockEnds = sectionsOf(bytes)
    .filter(({ kind }) => kind === SectionKind.block)
    .map(({ offset, stored }) => offset + SectionHeader.payload + stored);
  const wrong = Array.from(bytes.keys()).filter((size) => {
    if (size === 0) return false;
    const { calls, reasons } = read(folder, bytes.subarray(0, size));
    const expected = whole.calls.slice(0, [0, 64, 70, 71][blockEnds.filter((end) => end <= size).length]);
    return !isDeepStrictEqual([calls, [...new Set(reasons)]], [expected, [`the file is cut short at byte ${size}`]]);
  });
  t.deepEqual([whole.calls.length, whole.reasons, wrong], [71, [], []]);
});

test("any changed byte of a packed file is found and named by its section's offset, and no call is misread", (t) => {
  const folder = folderWith(t);
  const bytes = twoRanks(70);
  const genuine = new Set(read(folder, bytes).calls);
  const offsets = [0, ...sectionsOf(bytes).map(({ offset }) => offset)];
  const wrong = Array.from(bytes.keys()).filter((at) => {
    if (at < 8) return false;
    const { calls, reasons } = read(folder, Buffer.from(bytes).fill(bytes[at] ^ (1 << (at % 8)), at, at + 1));
    const named = new RegExp(`damaged at byte ${offsets.findLast((offset) => offset <= at)}: .*checksum`);
    return !reasons.some((reason) => named.test(reason)) || !calls.every((call) => genuine.has(call));
  });
  t.deepEqual(wrong, []);
});

test('a damaged block costs its own calls only, and the loss is known before they are read', (t) => {
  const bytes = twoRanks(300);
  const [first, second] = sectionsOf(bytes).filter(({ kind }) => kind === SectionKind.block);
  for (const at of [second.offset, second.offset + SectionHeader.payload]) {
    const [damaged, other] = openBytes(folderWith(t), Buffer.from(bytes).fill(~bytes[at], at, at + 1)).processes;
    t.deepEqual([damaged.losses.map(({ from }) => from), other.losses], [[first.time], []]);
    t.is(callsOf(damaged).length, 300 - 128);
  }
});

test('a section that was removed, and a file that was appended, are noticed', (t) => {
  const bytes = twoRanks(300);
  const [block, next] = sectionsOf(bytes).filter(({ kind }) => kind === SectionKind.block);
  const removed = read(folderWith(t), Buffer.concat([bytes.subarray(0, block.offset), bytes.subarray(next.offset)]));
  t.deepEqual(removed.reasons, [`the file is damaged at byte ${block.offset}: a section before it is missing`]);
  const doubled = read(folderWith(t), Buffer.concat([bytes, bytes]));
  t.is(doubled.calls.length, 301);
  t.regex(doubled.reasons[0], new RegExp(`damaged at byte ${bytes.length}:`));
});

const faultyChunks = {
  'a chunk has no valid header': callChunk([{ thread: 1 }, free(20)]).fill(
    0xff,
    ChunkHeader.size,
    ChunkHeader.size + 4,
  ),
  'a record is malformed': chunk(ChunkKind.calls, Buffer.of(0x20, 1, 0x0a, 2, 0x3a, 9)),
  'a call names an undefined function': callChunk([{ thread: 1 }, free(20, { function: 9 })]),
  'a record names an undefined thread': callChunk([{ thread: 9 }, free(20)]),
  "a call's arguments do not fit its function": callChunk([{ thread: 1 }, free(20, { inputs: [1, 2] })]),
  "a call's items do not fit its function": callChunk([
    { thread: 1 },
    free(20, { function: 2, inputs: [], outputs: [1], items: [1] }),
  ]),
  'a call has more than 262144 items': callChunk([
    { thread: 1 },
    free(20, { items: new Array(limits.items + 1).fill(0) }),
  ]),
  'calls are nested more than 255 deep': callChunk([{ thread: 1 }, free(20, { depth: 256 })]),
  'a time is out of range': callChunk([{ thread: 1 }, free(20, { end: long(2n ** 63n) })]),
  'a definition is malformed': chunk(ChunkKind.definitions, Buffer.of(0x22, 9, 8)),
  'a definition has no id': definitionChunk({ text: [{ value: 'nameless' }] }),
  "a function's id is above 65535": definitionChunk({ function: [{ id: 2 ** 31 }] }),
  'a function has more than 256 parameters': definitionChunk({
    function: [{ id: 3, params: new Array(257).fill({}) }],
  }),
  "a device's ordinal is above 1023": definitionChunk({ device: [{ ordinal: 2 ** 31 }] }),
};

for (const [what, faulty] of Object.entries(faultyChunks)) {
  test(`raw: ${what}, and the other chunks are read`, (t) => {
    const bytes = rawFile([definitionChunk(basics), faulty, callChunk([{ thread: 2 }, free(10), free(30)])]);
    const { calls, reasons } = read(folderWith(t), bytes);
    t.is(calls.length, 2);
    t.is(reasons.length, 1);
    t.regex(reasons[0], new RegExp(`^the file is damaged at byte 8[12]\\d\\d: ${what}$`));
  });
}

test('ids that would make an array huge are left undefined', (t) => {
  const huge = definitionChunk({ site: [{ id: 1 }, { id: 2 ** 31 }], thread: [{ id: 2 ** 31 }] });
  const bytes = rawFile([
    definitionChunk(basics),
    huge,
    callChunk([{ thread: 1 }, free(10, { site: 2 ** 31, kernel: 4 })]),
  ]);
  const [process] = openBytes(folderWith(t), bytes).processes;
  t.deepEqual([process.siteCount, process.threads.length], [1, 2]);
  t.like(callsOf(process), [{ site: 0, kernel: undefined }]);
});

test('a file that is damaged all over lists few losses, and still the earliest time', (t) => {
  const chunks = Array.from({ length: 100 }, (_, at) => callChunk([{ thread: 9 }, free(1000 - at)]));
  const { trace } = read(folderWith(t), rawFile([definitionChunk(basics), ...chunks]));
  const { losses } = trace.processes[0];
  t.deepEqual([losses.length, Math.min(...losses.map(({ from }) => from))], [limits.losses, 901]);
});

const oneCall = { shape: [0], list: [0], gap: [10], duration: [1], shapes: [0, 1, 0, 1, 0, 0, 0, 1], lists: [1, 5] };
const block = (fields) => [SectionKind.block, encode('Block', { ...oneCall, ...fields })];
const twice = { shape: [0, 1], list: [0, 1], gap: [10, 0], duration: [1, 1] };

const faultyBlocks = {
  'a reference to nothing': [block({ shape: [7] }), 'a block is malformed'],
  'columns of different lengths': [block({ gap: [] }), 'a block is malformed'],
  'a list longer than its column': [block({ lists: [2 ** 31, 5] }), 'a block is malformed'],
  'a huge list used again': [block({ ...twice, lists: [2000, ...new Array(2000).fill(1)] }), 'a block is malformed'],
  'a time beyond the limit': [block({ gap: [long(2n ** 60n)] }), 'a time is out of range'],
  'too many entries': [block({ shape: new Array(65_537).fill(0) }), 'a block has more than 65536 entries'],
  'a huge block': [
    [SectionKind.block, Buffer.alloc(limits.sectionBytes + 1)],
    'a section is over the limit of 16777216 bytes',
  ],
};

for (const [title, [faulty, what]] of Object.entries(faultyBlocks)) {
  test(`packed: ${title} is refused though its checksum holds, and the next block is read`, (t) => {
    const { calls, reasons } = read(folderWith(t), packedFile([faulty, block({ gap: [99] })]));
    t.is(calls.at(-1), 'cuMemFree 1 99 100 5');
    t.is(reasons.length, 1);
    t.true(reasons[0].endsWith(what), reasons[0]);
  });
}

test('packed: time does not run backwards from block to block', (t) => {
  const { calls, reasons } = read(folderWith(t), packedFile([block({ gap: [50] }), block({ gap: [40] })]));
  t.is(calls.length, 1);
  t.regex(reasons[0], /a block begins before the previous one ends$/);
});

test('packed: a section is not decompressed past its stated size', (t) => {
  const bytes = packedFile([[SectionKind.block, Buffer.alloc(1 << 20)]]);
  const header = bytes.subarray(sectionsOf(bytes)[2].offset);
  header.writeUInt32LE(100, SectionHeader.length);
  header.writeUInt32LE(crc32(header.subarray(0, SectionHeader.checksum)), SectionHeader.checksum);
  t.regex(read(folderWith(t), bytes).reasons[0], /does not decompress to its stated size$/);
});

test('packed: a small file of huge definitions is refused before any is decompressed', (t) => {
  const bomb = packedFile(new Array(3).fill([SectionKind.definitions, Buffer.alloc(limits.sectionBytes)]));
  t.throws(() => openBytes(folderWith(t), bomb), { name: 'CutraceError', message: /decompress to over 200 times/ });
});

test('definitions past the limit on their memory are refused, and those before it are kept', (t) => {
  const named = (id) => definitionChunk({ function: [{ id, name: 'x'.repeat(1_000_000) }] });
  const chunks = Array.from({ length: 20 }, (_, at) => named(10 + at));
  const { calls, reasons } = read(
    folderWith(t),
    rawFile([definitionChunk(basics), ...chunks, callChunk([{ thread: 1 }, free(10)])]),
  );
  t.deepEqual([calls.length, reasons.length], [1, 1]);
  t.regex(reasons[0], /definitions would take over 1073741824 bytes$/);
});
