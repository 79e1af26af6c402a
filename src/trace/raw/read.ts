import { basename } from 'node:path';
import { clampTime, Definitions, unknownProcess } from '../definitions.js';
import { RAW_EXTENSION, type TraceFile } from '../file.js';
import { gapLoss, Losses, tailLoss } from '../losses.js';
import type { Cursor, Ending, ProcessInfo, ProcessTrace } from '../process.js';
import { type ProcessSource, StoredProcess } from '../stored-process.js';
import { TWO_32 } from '../words.js';
import { chunksReaching } from './chunks.js';
import { RawCursor } from './cursor.js';
import { ChunkKind } from './layout.js';
import { isRecording } from './liveness.js';
import { Snapshot } from './snapshot.js';

export function readRaw(file: TraceFile): ProcessTrace {
  return new StoredProcess(new RawSource(file));
}

const COUNTER_PAIR = 16;
/** A long command line can fill the first. */
const OPENING_CHUNKS = 3;

class RawSource implements ProcessSource {
  readonly path: string;
  readonly size: number;
  readonly info: ProcessInfo;
  readonly losses = new Losses();
  private readonly snapshot: Snapshot;
  private readonly running: boolean;
  private readonly horizon: number;
  private readonly openedAt = Date.now();

  constructor(private readonly file: TraceFile) {
    const first = new Snapshot(file);
    const info = first.processInfo();
    const { noted, execTime } = first.header;
    this.running = info !== undefined && !noted && isRecording(info, file.path, execTime !== undefined);

    // Threads may have written on while their chunks were indexed one by one, even if they are dead by now. All that
    // led up to a time in the first pass is committed before the second, which has no gaps if it is read no further.
    this.horizon = this.running ? first.lastRecordTime() : Number.POSITIVE_INFINITY;
    this.snapshot = new Snapshot(file, this.running ? first.header.clock : undefined);
    const { header, faults, callChunks } = this.snapshot;

    this.path = file.path;
    this.size = callChunks.reduce((sum, chunk) => sum + chunk.length, 0);
    this.info = info ?? unknownProcess(basename(file.path, RAW_EXTENSION));
    if (header.loss) this.losses.add(tailLoss(header.loss.reason, clampTime(header.loss.from)));
    for (const loss of this.running ? [] : faults.list) this.losses.add(loss);
    if (!info && faults.list.length === 0)
      this.losses.add(gapLoss('the recording ended before the process was described'));
  }

  readEnding(): Ending {
    if (this.running) {
      const sinceOrigin = Math.round((this.openedAt - this.info.originEpochMs) * 1e6);
      return { kind: 'running', time: clampTime(Math.max(this.horizon, sinceOrigin)) };
    }
    const { exitTime, exitCode, execTime, clock, loss, noted } = this.snapshot.header;
    const signsOfLife = [this.snapshot.lastRecordTime(), clock.latest, exitTime, execTime, loss?.from, noted?.time];
    const time = clampTime(Math.max(...signsOfLife.map((sign) => sign ?? 0)));
    if (noted) return { ...noted, time };
    if (exitCode !== undefined) return { kind: 'exit', code: exitCode, time };
    if (exitTime !== undefined) return { kind: 'exit', time };
    return execTime === undefined ? { kind: 'abrupt', signal: undefined, time } : { kind: 'exec', time };
  }

  readOpening(): Uint8Array[] {
    const chunks = this.snapshot.chunks.filter(({ kind }) => kind === ChunkKind.definitions);
    return chunks.slice(0, OPENING_CHUNKS).map(({ offset, length }) => this.file.read(offset, length));
  }

  readDefinitions(): Definitions {
    const definitions = new Definitions(this.snapshot.timeOf, this.losses);
    // A definition is committed before its first use, so a pass made after that for the calls has all that they need.
    const { chunks } = this.running ? new Snapshot(this.file) : this.snapshot;
    for (const { kind, offset, length, cut } of chunks) {
      if (definitions.full) break;
      if (kind === ChunkKind.definitions) definitions.add(() => this.file.read(offset, length), offset, cut);
      if (kind === ChunkKind.counters) addCounters(definitions, this.file.read(offset, length));
    }
    definitions.seal();
    return definitions;
  }

  cursor(definitions: Definitions, since: number): Cursor {
    const { file, losses, size, horizon } = this;
    const { header, callChunks } = this.snapshot;
    const chunks = since > 0 ? chunksReaching(callChunks, since) : callChunks;
    return new RawCursor({ file, clock: header.clock, losses, chunks, size, horizon }, definitions);
  }
}

function addCounters(definitions: Definitions, payload: Buffer): void {
  const counter = (at: number) => payload.readUInt32LE(at + 4) * TWO_32 + payload.readUInt32LE(at);
  for (let at = 0; at + COUNTER_PAIR <= payload.length; at += COUNTER_PAIR) {
    definitions.count(at / COUNTER_PAIR, counter(at), counter(at + 8));
  }
}
