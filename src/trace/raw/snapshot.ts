import { processInfoOf, type TimeOf } from '../definitions.js';
import { requireKnownVersion, type TraceFile } from '../file.js';
import { limits } from '../limits.js';
import { Losses } from '../losses.js';
import type { ProcessInfo } from '../process.js';
import { decode, fieldsOf } from '../schema.js';
import { type Chunk, chunksReaching, indexChunks } from './chunks.js';
import { type Clock, parseHeader, type RawHeader } from './header.js';
import { ChunkKind, Header } from './layout.js';
import { OpenChunk } from './open-chunk.js';
import { decodeChunk } from './rows.js';

const PROCESS_FIELD = 1;

/** A raw file's header and the index of its chunks, from one pass over it. */
export class Snapshot {
  readonly header: RawHeader;
  readonly chunks: readonly Chunk[];
  /** In order of time. */
  readonly callChunks: readonly Chunk[];
  /** Cuts and damage. A file that grows during the pass can seem to have some. */
  readonly faults = new Losses();
  readonly timeOf: TimeOf = ({ low, high }) => this.header.clock.time(low >>> 0, high >>> 0);

  /** The recorder goes on refining its clock, so two passes agree on times only with the `clock` of one. */
  constructor(
    private readonly file: TraceFile,
    clock?: Clock,
  ) {
    const bytes = file.read(0, Header.end);
    // The magic is zero in a file that the recorder had only begun to make.
    if (bytes.length >= Header.lossBits && bytes[0] !== 0) {
      requireKnownVersion(file.path, bytes.readUInt32LE(Header.version));
    }
    this.header = parseHeader(bytes, clock);
    this.chunks = indexChunks(file, this.header, this.faults);
    this.callChunks = this.chunks.filter(({ kind }) => kind === ChunkKind.calls).sort((a, b) => a.time - b.time);
  }

  processInfo(): ProcessInfo | undefined {
    for (const { offset, length } of this.chunks.filter(({ kind }) => kind === ChunkKind.definitions)) {
      for (const { number, value } of fieldsOf(this.file.read(offset, length))) {
        const wire = number === PROCESS_FIELD && value instanceof Uint8Array ? decode('Process', value) : undefined;
        if (wire?.id) return processInfoOf(wire, this.header.clock, this.timeOf);
      }
    }
    return undefined;
  }

  /** The latest time in any call or mark. */
  lastRecordTime(): number {
    let last = 0;
    for (const chunk of chunksReaching(this.callChunks, Number.POSITIVE_INFINITY)) {
      const open = new OpenChunk(chunk, 0, decodeChunk(this.file.read(chunk.offset, chunk.length)), this.header.clock);
      while (open.advance()) {
        if (open.lastTime() <= limits.time) last = Math.max(last, open.lastTime());
      }
    }
    return last;
  }
}
