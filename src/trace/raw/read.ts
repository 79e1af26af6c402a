import { basename } from 'node:path';
import { clampTime, Definitions, processInfoOf, type TimeOf, unknownProcess } from '../definitions.js';
import { requireKnownVersion, type TraceFile } from '../file.js';
import { limits } from '../limits.js';
import { Losses } from '../losses.js';
import type { Cursor, Ending, ProcessInfo, ProcessTrace } from '../process.js';
import { decode, fieldsOf } from '../schema.js';
import { type ProcessSource, StoredProcess } from '../stored-process.js';
import { type Chunk, chunksReaching, indexChunks } from './chunks.js';
import { type RawCalls, RawCursor } from './cursor.js';
import { parseHeader, type RawHeader } from './header.js';
import { ChunkKind, Header, RAW_EXTENSION } from './layout.js';
import { isRecording } from './liveness.js';
import { OpenChunk } from './open-chunk.js';
import { decodeChunk } from './rows.js';

export function readRaw(file: TraceFile): ProcessTrace {
  const bytes = file.read(0, Header.end);
  // The magic is zero in a file that the recorder had only begun to make.
  if (bytes.length >= Header.lossBits && bytes[0] !== 0) {
    requireKnownVersion(file.path, bytes.readUInt32LE(Header.version));
  }
  return new StoredProcess(new RawSource(file, parseHeader(bytes)));
}

const PROCESS_FIELD = 1;
const COUNTER_PAIR = 16;

class RawSource implements ProcessSource {
  readonly path: string;
  readonly size: number;
  readonly info: ProcessInfo;
  readonly losses = new Losses();
  private readonly calls: RawCalls;
  private readonly chunks: readonly Chunk[];
  private readonly openedAt = Date.now();
  private readonly timeOf: TimeOf = ({ low, high }) => this.header.clock.time(low >>> 0, high >>> 0);

  constructor(
    private readonly file: TraceFile,
    private readonly header: RawHeader,
  ) {
    const { losses } = this;
    this.path = file.path;
    if (header.loss) losses.add(header.loss.reason, clampTime(header.loss.from));
    const found = new Losses();
    this.chunks = indexChunks(file, header, found);
    this.info = this.readInfo(found);

    let horizon = Number.POSITIVE_INFINITY;
    if (!header.noted && isRecording(this.info, file.path, header.execTime !== undefined)) {
      // Threads went on writing while their chunks were indexed one by one. All that led up to a time seen in that
      // index is committed by now, so a second index, read no further than that time, has no gaps.
      horizon = this.lastRecordTime();
      this.chunks = indexChunks(file, header, new Losses());
    } else {
      for (const { reason, from } of found.list) losses.add(reason, from);
    }
    const chunks = this.callChunks();
    this.size = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
    this.calls = { file, clock: header.clock, losses, chunks, size: this.size, horizon };
  }

  private get running(): boolean {
    return Number.isFinite(this.calls.horizon);
  }

  readEnding(): Ending {
    const { exitTime, execTime, clock, loss, noted } = this.header;
    if (this.running) {
      const sinceOrigin = Math.round((this.openedAt - this.info.originEpochMs) * 1e6);
      return { kind: 'running', time: clampTime(Math.max(this.calls.horizon, sinceOrigin)) };
    }
    const time = clampTime(
      Math.max(this.lastRecordTime(), clock.latest, exitTime ?? 0, execTime ?? 0, loss?.from ?? 0),
    );
    if (noted) return { ...noted, time: Math.max(time, noted.time) };
    if (exitTime !== undefined) return { kind: 'exit', time };
    return execTime === undefined ? { kind: 'abrupt', signal: undefined, time } : { kind: 'exec', time };
  }

  readDefinitions(): Definitions {
    const definitions = new Definitions(this.timeOf, this.losses);
    // A definition is committed before its first use, so an index made after that of the calls has all that they need.
    const chunks = this.running ? indexChunks(this.file, this.header, new Losses()) : this.chunks;
    for (const { kind, offset, length, cut } of chunks) {
      if (definitions.full) break;
      if (kind === ChunkKind.definitions) definitions.add(this.file.read(offset, length), offset, cut);
      if (kind === ChunkKind.counters) addCounters(definitions, this.file.read(offset, length));
    }
    definitions.seal();
    return definitions;
  }

  cursor(definitions: Definitions, since: number): Cursor {
    const chunks = since > 0 ? chunksReaching(this.calls.chunks, since) : this.calls.chunks;
    return new RawCursor({ ...this.calls, chunks }, definitions);
  }

  private callChunks(): Chunk[] {
    return this.ofKind(ChunkKind.calls).sort((a, b) => a.time - b.time);
  }

  private ofKind(kind: number): Chunk[] {
    return this.chunks.filter((chunk) => chunk.kind === kind);
  }

  private readInfo(losses: Losses): ProcessInfo {
    for (const { offset, length } of this.ofKind(ChunkKind.definitions)) {
      for (const { number, value } of fieldsOf(this.file.read(offset, length))) {
        const wire = number === PROCESS_FIELD && value instanceof Uint8Array ? decode('Process', value) : undefined;
        if (wire?.id) return processInfoOf(wire, this.header.clock, this.timeOf);
      }
    }
    if (losses.list.length === 0) losses.add('the recording ended before the process was described', 0);
    return unknownProcess(basename(this.path, RAW_EXTENSION));
  }

  private lastRecordTime(): number {
    let last = 0;
    for (const chunk of chunksReaching(this.callChunks(), Number.POSITIVE_INFINITY)) {
      const open = new OpenChunk(chunk, 0, decodeChunk(this.file.read(chunk.offset, chunk.length)), this.header.clock);
      while (open.advance()) {
        if (open.lastTime() <= limits.time) last = Math.max(last, open.lastTime());
      }
    }
    return last;
  }
}

function addCounters(definitions: Definitions, payload: Buffer): void {
  const counter = (at: number) => payload.readUInt32LE(at + 4) * 2 ** 32 + payload.readUInt32LE(at);
  for (let at = 0; at + COUNTER_PAIR <= payload.length; at += COUNTER_PAIR) {
    definitions.count(at / COUNTER_PAIR, counter(at), counter(at + 8));
  }
}
