import { addon } from '../addon.js';
import { type Long, wireReader } from '../schema.js';
import { type Encoding, TWO_32 } from '../words.js';

/** 64-bit values as pairs of halves; undefined if a varint is cut or too long. */
export function decodeVarints(bytes: Uint8Array): Uint32Array | undefined {
  const native = addon();
  return native ? native.decodeVarints(bytes) : decodeVarintsWithProtobufjs(bytes);
}

export function decodeVarintsWithProtobufjs(bytes: Uint8Array): Uint32Array | undefined {
  const halves = new Uint32Array(2 * bytes.length);
  const reader = wireReader(bytes);
  let length = 0;
  try {
    while (reader.pos < reader.len) {
      const { low, high }: Long = reader.uint64();
      halves[length++] = low;
      halves[length++] = high;
    }
  } catch {
    return undefined;
  }
  return halves.subarray(0, length);
}

const LONGEST_VARINT = 10;
const scratch = new DataView(new ArrayBuffer(8));

/** The payload of a packed field. protobufjs's writer would allocate an object for every value. */
export class VarintColumn {
  length = 0;
  private buffer = new Uint8Array(256);

  get bytes(): Uint8Array {
    return this.buffer.subarray(0, this.length);
  }

  /** Negative values are sign-extended. */
  integer(value: number): void {
    const high = Math.floor(value / TWO_32);
    if (high < TWO_32) this.halves(value >>> 0, high >>> 0);
    else this.halves(TWO_32 - 1, TWO_32 - 1);
  }

  exact(value: bigint): void {
    scratch.setBigUint64(0, value);
    this.halves(scratch.getUint32(4), scratch.getUint32(0));
  }

  value(value: number, encoding: Encoding): void {
    if (encoding !== 'float') {
      this.integer(value);
      return;
    }
    scratch.setFloat64(0, value);
    this.halves(scratch.getUint32(4), scratch.getUint32(0));
  }

  private halves(lowHalf: number, highHalf: number): void {
    if (this.length + LONGEST_VARINT > this.buffer.length) {
      const larger = new Uint8Array(2 * this.buffer.length);
      larger.set(this.buffer);
      this.buffer = larger;
    }
    let low = lowHalf;
    let high = highHalf;
    while (high > 0 || low > 0x7f) {
      this.buffer[this.length++] = low | 0x80;
      low = ((low >>> 7) | (high << 25)) >>> 0;
      high >>>= 7;
    }
    this.buffer[this.length++] = low;
  }
}
