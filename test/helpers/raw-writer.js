// Writes a raw file as the recorder does, for the trace builder. Ticks are nanoseconds from FIRST_TICK.
import { closeSync, openSync, writeFileSync, writeSync } from 'node:fs';
import { VarintColumn } from '../../dist/trace/packed/varints.js';
import { CHUNK_MAGIC, ChunkHeader, ChunkKind, Header, PAGE, RAW_MAGIC } from '../../dist/trace/raw/layout.js';
import { encode } from '../../dist/trace/schema.js';

const FIRST_TICK = 2 ** 40;
const LARGEST_CHUNK = 1 << 20;
const LATE_BYTES = 30;

export const ticks = (time) => FIRST_TICK + time;

function writeWord(bytes, value, at) {
  if (typeof value === 'bigint') return bytes.writeBigUInt64LE(BigInt.asUintN(64, value), at);
  bytes.writeUInt32LE(value >>> 0, at);
  return bytes.writeUInt32LE(Math.floor(value / 2 ** 32) >>> 0, at + 4);
}

const varintLength = (value) => (value < 1 << 7 ? 1 : value < 1 << 14 ? 2 : 3);

function writeVarint(bytes, value, start) {
  let at = start;
  let rest = value;
  for (; rest > 0x7f; rest = Math.floor(rest / 128)) bytes[at++] = (rest & 0x7f) | 0x80;
  bytes[at] = rest;
  return at + 1;
}

export class RawWriter {
  #length = PAGE;
  #definitions = [];
  /** By thread. */
  #chunks = new Map();
  #record = Buffer.alloc(LARGEST_CHUNK);
  #column = new VarintColumn();

  constructor(path) {
    this.path = path;
    writeFileSync(path, Buffer.alloc(PAGE));
  }

  define(field, message) {
    this.#definitions.push(encode('Definitions', { [field]: field === 'process' ? message : [message] }));
  }

  mark(thread, { time, ...mark }) {
    this.#append(thread, time, encode('CallChunk', { mark: [{ ...mark, time: ticks(time) }] }));
  }

  /** Logs a call's entry. Returns the place of its late fields, for `finish`. */
  enter(thread, call, addendum) {
    const { signature, args, items } = call;
    const bytes = this.#record;
    let at = 4;
    const field = (number, value) => {
      bytes[at] = number << 3;
      at = writeVarint(bytes, value, at + 1);
    };
    field(1, signature.fn.id);
    bytes[at] = (2 << 3) | 1;
    at = writeWord(bytes, ticks(call.start), at + 1);
    field(3, call.site);
    field(4, call.context);
    field(5, call.depth);
    field(6, call.flags);
    field(9, call.kernel);
    at = this.#packed(7, at, args, (slot) => !signature.fn.params[slot].out && signature.encodings[slot]);
    at = this.#packed(8, at, items, (item) => signature.itemEncodings[item % signature.itemEncodings.length]);
    bytes[at] = (10 << 3) | 2;
    const outputs = writeVarint(bytes, 8 * signature.outputs, at + 1);
    const late = outputs + 8 * signature.outputs;
    bytes.fill(0, outputs, late + LATE_BYTES);
    bytes[late] = (11 << 3) | 5;
    bytes[late + 5] = (12 << 3) | 1;
    bytes[late + 14] = (13 << 3) | 5;
    bytes[late + 19] = (14 << 3) | 1;
    bytes[late + 28] = (15 << 3) | 0;

    let end = late + LATE_BYTES;
    const start = 3 - varintLength(end - 4);
    bytes[start] = (1 << 3) | 2;
    writeVarint(bytes, end - 4, start + 1);
    if (addendum) end += Buffer.from(encode('CallChunk', { addendum: [addendum] })).copy(bytes, end);
    const chunk = this.#append(thread, call.start, bytes.subarray(start, end));
    return { chunk, at: chunk.used - (end - outputs) };
  }

  finish({ chunk, at: start }, { signature, args }, result, end, repeats = 0, lastRepeat = end) {
    const { bytes } = chunk;
    let at = start;
    signature.fn.params.forEach((param, slot) => {
      if (!param.out) return;
      at = param.type === 'float' ? bytes.writeDoubleLE(args[slot], at) : writeWord(bytes, args[slot], at);
    });
    bytes.writeUInt32LE(result, at + 1);
    writeWord(bytes, ticks(end), at + 6);
    bytes.writeUInt32LE(repeats, at + 15);
    if (repeats > 0) writeWord(bytes, ticks(lastRepeat), at + 20);
    bytes[at + 29] = 1;
    if (chunk.offset) this.#write(bytes.subarray(start, at + LATE_BYTES), chunk.offset + start);
  }

  /** `counts` maps a function's id to its calls by the program and by the recorder. */
  counters(counts) {
    const payload = Buffer.alloc(16 * (Math.max(...counts.keys()) + 1));
    for (const [id, [byProgram, byRecorder]] of counts) {
      writeWord(payload, byRecorder, writeWord(payload, byProgram, 16 * id));
    }
    this.#writeWhole(ChunkKind.counters, [payload]);
  }

  /** Puts all that was logged so far in the file. */
  flush({ origin, epochMs, lastAlive, exit, exec, loss }) {
    this.#writeDefinitions();
    for (const chunk of this.#chunks.values()) this.#seal(chunk);
    this.#chunks.clear();

    const header = Buffer.alloc(Header.end);
    header.write(RAW_MAGIC);
    header.writeUInt32LE(1, Header.version);
    writeWord(header, this.#length, Header.length);
    if (exit) writeWord(header, ticks(lastAlive), Header.exitTicks);
    if (exec) writeWord(header, ticks(lastAlive), Header.execTicks);
    if (loss) {
      header.writeUInt32LE(loss.bits, Header.lossBits);
      writeWord(header, loss.calls, Header.lostCalls);
      writeWord(header, ticks(loss.time), Header.lossTicks);
    }
    const reading = (time, at) => {
      writeWord(header, ticks(time), at);
      writeWord(header, origin + BigInt(time), at + 8);
      writeWord(header, BigInt(epochMs) * 1_000_000n + BigInt(time), at + 16);
    };
    reading(0, Header.firstReading);
    reading(lastAlive, Header.readings);
    this.#write(header, 0);
  }

  #packed(number, start, values, encodingAt) {
    const column = this.#column;
    column.length = 0;
    for (let at = 0; at < values.length; at++) {
      const encoding = encodingAt(at);
      if (!encoding) continue;
      if (typeof values[at] === 'bigint') column.exact(values[at]);
      else column.value(values[at], encoding);
    }
    if (column.length === 0) return start;
    this.#record[start] = (number << 3) | 2;
    const at = writeVarint(this.#record, column.length, start + 1);
    this.#record.set(column.bytes, at);
    return at + column.length;
  }

  #append(thread, time, record) {
    let chunk = this.#chunks.get(thread);
    if (!chunk || chunk.used + record.length > chunk.bytes.length) {
      if (chunk) this.#seal(chunk);
      const first = encode('CallChunk', { thread: [thread] });
      const room = Math.max(first.length + record.length, Math.min(2 * (chunk?.used ?? 0), LARGEST_CHUNK - PAGE));
      chunk = newChunk(ChunkKind.calls, room, time);
      fill(chunk, first);
      this.#chunks.set(thread, chunk);
    }
    fill(chunk, record);
    return chunk;
  }

  #writeDefinitions() {
    let batch = [];
    let length = 0;
    for (const record of this.#definitions.splice(0)) {
      if (length + record.length > LARGEST_CHUNK - PAGE) {
        this.#writeWhole(ChunkKind.definitions, batch);
        batch = [];
        length = 0;
      }
      batch.push(record);
      length += record.length;
    }
    if (length > 0) this.#writeWhole(ChunkKind.definitions, batch);
  }

  #writeWhole(kind, records) {
    const payload = Buffer.concat(records);
    const chunk = newChunk(kind, payload.length, 0);
    fill(chunk, payload);
    this.#place(chunk);
  }

  #seal(chunk) {
    this.#writeDefinitions();
    this.#place(chunk);
  }

  #place(chunk) {
    chunk.bytes.writeUInt32LE(chunk.used - ChunkHeader.payload, ChunkHeader.committed);
    chunk.offset = this.#length;
    this.#length += chunk.bytes.length;
    this.#write(chunk.bytes, chunk.offset);
  }

  #write(bytes, offset) {
    const fd = openSync(this.path, 'r+');
    writeSync(fd, bytes, 0, bytes.length, offset);
    closeSync(fd);
  }
}

function newChunk(kind, room, time) {
  const bytes = Buffer.alloc(Math.ceil((ChunkHeader.payload + room) / PAGE) * PAGE);
  bytes.writeUInt32LE(CHUNK_MAGIC, 0);
  bytes.writeUInt32LE(kind, ChunkHeader.kind);
  bytes.writeUInt32LE(bytes.length, ChunkHeader.size);
  writeWord(bytes, ticks(time), ChunkHeader.ticks);
  return { bytes, used: ChunkHeader.payload, offset: 0 };
}

function fill(chunk, record) {
  chunk.bytes.set(record, chunk.used);
  chunk.used += record.length;
}
