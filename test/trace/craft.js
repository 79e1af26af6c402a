// Files that no recorder or packer would write.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openTrace } from '../../dist/trace/open.js';
import { SectionKind } from '../../dist/trace/packed/layout.js';
import { encodeSection, fileHeader } from '../../dist/trace/packed/sections.js';
import { CHUNK_MAGIC, ChunkHeader, ChunkKind, Header, PAGE, RAW_MAGIC } from '../../dist/trace/raw/layout.js';
import { encode } from '../../dist/trace/schema.js';

/** Function 1 takes a pointer and has pointers for items; function 2 gives one. */
export const basics = {
  process: { id: 'crafted', pid: 7 },
  thread: [{ id: 1 }, { id: 2 }],
  function: [
    { id: 1, name: 'cuMemFree', params: [{ name: 'dptr', type: 'pointer' }], items: [{ name: 'p', type: 'pointer' }] },
    { id: 2, name: 'cuMemAlloc', params: [{ name: 'dptr', type: 'pointer', out: true }] },
  ],
};

export const long = (value) => ({
  low: Number(BigInt.asUintN(32, value)),
  high: Number(BigInt.asUintN(32, value >> 32n)),
});

export function chunk(kind, payload, ticks = 0n) {
  const bytes = Buffer.alloc(Math.ceil((ChunkHeader.payload + payload.length) / PAGE) * PAGE);
  bytes.writeUInt32LE(CHUNK_MAGIC, 0);
  bytes.writeUInt32LE(kind, ChunkHeader.kind);
  bytes.writeUInt32LE(bytes.length, ChunkHeader.size);
  bytes.writeUInt32LE(payload.length, ChunkHeader.committed);
  bytes.writeBigUInt64LE(ticks, ChunkHeader.ticks);
  bytes.set(payload, ChunkHeader.payload);
  return bytes;
}

/** Each record is `{ call }`, `{ mark }`, `{ addendum }` or `{ thread }`. */
export function callPayload(records) {
  const wrap = (record) => Object.fromEntries(Object.entries(record).map(([field, value]) => [field, [value]]));
  return Buffer.concat(records.map((record) => encode('CallChunk', wrap(record))));
}

export const callChunk = (records, ticks) => chunk(ChunkKind.calls, callPayload(records), ticks);
export const definitionChunk = (definitions) => chunk(ChunkKind.definitions, encode('Definitions', definitions));

/** A call of function 1 that took a tick. */
export const free = (start, fields) => ({
  call: { function: 1, start, end: start + 1, inputs: [5], returned: true, ...fields },
});

/** Unless `editHeader` says otherwise, a tick is a nanosecond from 0. */
export function rawFile(chunks, editHeader = () => {}) {
  const header = Buffer.alloc(PAGE);
  header.write(RAW_MAGIC);
  header.writeUInt32LE(1, Header.version);
  editHeader(header);
  return Buffer.concat([header, ...chunks]);
}

/** One process with the `basics`, and then these `[kind, message]` sections, which are all correctly checksummed. */
export function packedFile(sections, outline = {}) {
  const all = [
    [SectionKind.outline, encode('Outline', { process: basics.process, ...outline })],
    [SectionKind.definitions, encode('Definitions', basics)],
    ...sections,
    [SectionKind.last, new Uint8Array()],
  ];
  const encoded = all.map(([kind, message], sequence) =>
    encodeSection({ kind, process: 0, sequence, time: 0 }, message),
  );
  return Buffer.concat([fileHeader(), ...encoded]);
}

export function openBytes(folder, bytes) {
  const path = join(folder, 'crafted');
  writeFileSync(path, bytes);
  return openTrace([path]);
}
