/**
 * A running recorder overwrites the start of its window faster than a replay gets through it, so the window is read from
 * a copy. A chunk that counts is overwritten only after a further cut: a pass that no cut interrupts gives a whole copy,
 * and each pass takes only what has changed since the last.
 */
import { closeSync, ftruncateSync, mkdtempSync, openSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CutraceError } from '../../base/errors.js';
import { type ReadAt, readFully, reading, TraceFile, writing } from '../file.js';
import { isChunk } from './chunks.js';
import { ChunkHeader, Header, PAGE } from './layout.js';

const MOST_PASSES = 2000;

const descriptors = new FinalizationRegistry<number>(closeSync);

/** It has no name, so it goes when this process does. */
function openTemporary(): number {
  const folder = mkdtempSync(join(tmpdir(), 'cutrace-'));
  try {
    return openSync(join(folder, 'window'), 'w+', 0o600);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export class LiveCopy extends TraceFile {
  private readonly fd = writing(tmpdir(), openTemporary);
  private size = 0;
  private passes = 0;
  /** By offset, the headers of chunks that no longer changed when they were copied. */
  private readonly settled = new Map<number, Buffer>();

  constructor(private readonly original: TraceFile) {
    super(original.path);
    descriptors.register(this, this.fd);
    this.update();
  }

  override use<T>(action: (read: ReadAt, size: number) => T): T {
    return action((offset, length) => reading(this.path, () => readFully(this.fd, offset, length)), this.size);
  }

  update(): void {
    do {
      if (++this.passes > MOST_PASSES) {
        throw new CutraceError(`${this.path} is overwritten faster than it can be copied: keep a larger window`);
      }
    } while (!this.original.use((read) => this.pass(read)));
  }

  private pass(read: ReadAt): boolean {
    const header = read(0, PAGE);
    this.write(header, 0);
    this.size = Math.max(PAGE, Number(header.readBigUInt64LE(Header.length)));
    writing(tmpdir(), () => ftruncateSync(this.fd, this.size));
    for (let offset = PAGE; offset < this.size; ) {
      const before = read(offset, ChunkHeader.payload);
      if (isChunk(before)) this.copyChunk(read, offset, before);
      offset += isChunk(before) ? before.readUInt32LE(ChunkHeader.size) : PAGE;
    }
    return read(Header.cut, 4).readUInt32LE() === header.readUInt32LE(Header.cut);
  }

  private copyChunk(read: ReadAt, offset: number, before: Buffer): void {
    if (this.settled.get(offset)?.equals(before)) return;
    const payload = read(offset + ChunkHeader.payload, before.readUInt32LE(ChunkHeader.committed));
    const after = read(offset, ChunkHeader.payload);
    const wasReused = after.readBigUInt64LE(ChunkHeader.ticks) !== before.readBigUInt64LE(ChunkHeader.ticks);
    if (wasReused) before.writeUInt32LE(0, ChunkHeader.committed);
    this.write(Buffer.concat([before, payload]), offset);
    if (before.readUInt32LE(ChunkHeader.serial) !== 0 && !wasReused) this.settled.set(offset, before);
    else this.settled.delete(offset);
  }

  private write(bytes: Buffer, offset: number): void {
    for (let done = 0; done < bytes.length; ) {
      done += writing(tmpdir(), () => writeSync(this.fd, bytes, done, bytes.length - done, offset + done));
    }
  }
}
