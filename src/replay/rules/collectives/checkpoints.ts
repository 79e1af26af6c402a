/** Hashes that stand for long stretches of a channel, and can be compared whenever two ranks' traces begin. */
import { FIRST_CUSTOM_OPERATOR } from '../../../api/nccl.js';
import type { Checkpoints, Signature } from './summary.js';

const FIRST_STRIDE = 256;
/** Beyond this many, every other one is dropped. */
const MAX_CHECKPOINTS = 64;

export function signatureOf({
  kind,
  count,
  datatype,
  op,
  root,
}: { [Key in keyof Required<Signature>]: Signature[Key] }): Signature {
  return {
    kind,
    count,
    datatype,
    ...(op !== undefined && { op: op < 0 ? FIRST_CUSTOM_OPERATOR : Math.min(op, FIRST_CUSTOM_OPERATOR) }),
    ...(root !== undefined && { root }),
  };
}

/** Equal for operations that match. A send matches a receive. */
export function keyOf({ kind, count, datatype, op, root }: Signature): string {
  return `${kind === 'receive' ? 'send' : kind} ${count} ${datatype} ${op} ${root}`;
}

function mix(hash: number, value: number): number {
  const product = Math.imul(hash ^ value, 0x9e3779b1);
  return Math.imul(product ^ (product >>> 15), 0x85ebca6b) ^ (product >>> 13);
}

export class CheckpointLog {
  private stride = FIRST_STRIDE;
  private from = 0;
  private sums: number[] = [];
  private sum = 0;
  private last = -1;

  /** It starts afresh after a hole. */
  add(sequence: number, key: string): void {
    if (sequence !== this.last + 1) {
      [this.stride, this.sums, this.sum] = [FIRST_STRIDE, [], 0];
      this.note(sequence - 1);
    }
    let hash = mix(0, sequence);
    for (let at = 0; at < key.length; at++) hash = mix(hash, key.charCodeAt(at));
    this.sum = (this.sum + hash) | 0;
    this.last = sequence;
    this.note(sequence);
  }

  finish(): Checkpoints | undefined {
    const { stride, from, sums } = this;
    return sums.length > 1 ? { stride, from, sums } : undefined;
  }

  private note(sequence: number): void {
    if (sequence % this.stride !== 0) return;
    if (this.sums.length === 0) this.from = sequence;
    if (this.sums.push(this.sum) <= MAX_CHECKPOINTS) return;
    const skipped = (this.from / this.stride) % 2;
    this.sums = this.sums.filter((_, at) => at % 2 === skipped);
    this.from += skipped * this.stride;
    this.stride *= 2;
  }
}

/** The first interval between checkpoints that both have, in which the two differ. */
export function firstUnequalInterval(a: Checkpoints, b: Checkpoints): { from: number; to: number } | undefined {
  const stride = Math.max(a.stride, b.stride);
  const sumOver = ({ sums, from, stride: own }: Checkpoints, at: number): number | undefined => {
    const [before, after] = [sums[(at - from) / own], sums[(at + stride - from) / own]];
    return before === undefined || after === undefined ? undefined : (after - before) | 0;
  };
  for (let at = Math.ceil(Math.max(a.from, b.from) / stride) * stride; ; at += stride) {
    const [first, second] = [sumOver(a, at), sumOver(b, at)];
    if (first === undefined || second === undefined) return undefined;
    if (first !== second) return { from: at + 1, to: at + stride };
  }
}
