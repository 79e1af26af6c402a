import { closeSync, openSync, writeSync } from 'node:fs';
import { clampTime, type Origin } from '../definitions.js';
import { writing } from '../file.js';
import type { Ending } from '../process.js';
import { TWO_32 } from '../words.js';
import { Header, lossCauses, NotedKind } from './layout.js';

/** No processor's counter runs outside 1 MHz to 1 THz. */
const SLOWEST_NS_PER_TICK = 1000;
const FASTEST_NS_PER_TICK = 0.001;

/** Turns ticks into whole nanoseconds since the first clock reading. */
export class Clock implements Origin {
  readonly origin: bigint;
  readonly originEpochMs: number;
  private readonly low: number;
  private readonly high: number;
  private readonly nsPerTick: number;
  /** When the recorder last read the clocks. */
  readonly latest: number;

  constructor(header: Buffer) {
    const first = Header.firstReading;
    const latest = Header.readings + (header.readUInt32LE(Header.latestReading) & 1) * Header.readingSize;
    this.low = header.readUInt32LE(first);
    this.high = header.readUInt32LE(first + 4);
    this.origin = header.readBigUInt64LE(first + 8);
    this.originEpochMs = Number(header.readBigUInt64LE(first + 16) / 1000n) / 1000;
    const ticks = Number(header.readBigUInt64LE(latest) - header.readBigUInt64LE(first));
    const ns = Number(header.readBigUInt64LE(latest + 8) - this.origin);
    const usable = ticks > 0 && ns / ticks >= FASTEST_NS_PER_TICK && ns / ticks <= SLOWEST_NS_PER_TICK;
    this.nsPerTick = usable ? ns / ticks : 1;
    this.latest = usable ? ns : 0;
  }

  /** The halves are subtracted apart, since a counter outgrows a double's 53 bits a month after boot. */
  time(low: number, high: number): number {
    return Math.round(((high - this.high) * TWO_32 + (low - this.low)) * this.nsPerTick);
  }

  timeAt(bytes: Buffer, offset: number): number {
    return this.time(bytes.readUInt32LE(offset), bytes.readUInt32LE(offset + 4));
  }
}

export interface RawHeader {
  readonly clock: Clock;
  /** The size that the file had grown to; 0 if unknown. */
  readonly length: number;
  /** The serial number of the latest cut of its window; 0 before the first. */
  readonly cut: number;
  /** Its space is used again, or will be. */
  readonly isWindow: boolean;
  /** Definitions may have been dropped, so that ids need not be dense. */
  readonly hasEpochs: boolean;
  readonly exitTime: number | undefined;
  readonly exitCode: number | undefined;
  readonly execTime: number | undefined;
  readonly noted: Ending | undefined;
  readonly loss: { readonly reason: string; readonly from: number } | undefined;
}

export function parseHeader(bytes: Buffer, knownClock?: Clock): RawHeader {
  const whole = bytes.length >= Header.end ? bytes : Buffer.alloc(Header.end);
  const clock = knownClock ?? new Clock(whole);
  const timeIfSet = (offset: number) => (whole.readBigUInt64LE(offset) ? clock.timeAt(whole, offset) : undefined);
  const reason = lossReason(whole.readUInt32LE(Header.lossBits), whole.readBigUInt64LE(Header.lostCalls));
  const exitCode = whole.readUInt32LE(Header.exitCode);
  return {
    clock,
    exitCode: exitCode > 0 ? exitCode - 1 : undefined,
    length: Number(whole.readBigUInt64LE(Header.length)),
    cut: whole.readUInt32LE(Header.cut),
    isWindow: whole.readUInt32LE(Header.cut) !== 0 || whole.readUInt32LE(Header.hasWindow) !== 0,
    hasEpochs: whole.readUInt32LE(Header.hasEpochs) !== 0,
    exitTime: timeIfSet(Header.exitTicks),
    execTime: timeIfSet(Header.execTicks),
    noted: notedEnding(whole),
    loss: reason ? { reason, from: timeIfSet(Header.lossTicks) ?? 0 } : undefined,
  };
}

function lossReason(bits: number, calls: bigint): string | undefined {
  if (bits === 0 && calls === 0n) return undefined;
  const cause = lossCauses.filter((_, bit) => bits & (1 << bit)).join(' and ') || 'the recorder could not go on';
  if (calls === 0n) return cause;
  return `${cause}, so ${calls === 1n ? '1 call was' : `${calls} calls were`} not recorded`;
}

function notedEnding(header: Buffer): Ending | undefined {
  const kind = header.readUInt32LE(Header.notedKind);
  const time = clampTime(Number(header.readBigUInt64LE(Header.notedTime)));
  if (kind === NotedKind.timeout) return { kind: 'timeout', time };
  const [signal] = header.toString('latin1', Header.notedSignal, Header.notedEnd).split('\0');
  return kind === NotedKind.abrupt ? { kind: 'abrupt', signal: signal || undefined, time } : undefined;
}

/** Keeps what the launcher of a dead process knows of its ending in its raw file. */
export function noteEnding(path: string, ending: Ending): void {
  const header = Buffer.alloc(Header.end);
  if (ending.kind === 'exit' && ending.code !== undefined) {
    header.writeUInt32LE(ending.code + 1, Header.exitCode);
    writePart(path, header, Header.exitCode, Header.length);
  } else if (ending.kind === 'abrupt' || ending.kind === 'timeout') {
    header.writeUInt32LE(NotedKind[ending.kind], Header.notedKind);
    header.writeBigUInt64LE(BigInt(Math.round(clampTime(ending.time))), Header.notedTime);
    if (ending.kind === 'abrupt') header.write(ending.signal ?? '', Header.notedSignal, 'latin1');
    writePart(path, header, Header.notedKind, Header.notedEnd);
  }
}

function writePart(path: string, header: Buffer, from: number, to: number): void {
  writing(path, () => {
    const fd = openSync(path, 'r+');
    try {
      writeSync(fd, header, from, to - from, from);
    } finally {
      closeSync(fd);
    }
  });
}
