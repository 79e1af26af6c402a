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

/** Whether their keys are equal, without making them. */
export function isMatch(a: Signature, b: Signature): boolean {
  if (a.kind !== b.kind) return keyOf(a) === keyOf(b);
  return a.count === b.count && a.datatype === b.datatype && a.op === b.op && a.root === b.root;
}

function mix(hash: number, value: number): number {
  const product = Math.imul(hash ^ value, 0x9e3779b1);
  return Math.imul(product ^ (product >>> 15), 0x85ebca6b) ^ (product >>> 13);
}

function hashOf(sequence: number, key: string): number {
  let hash = mix(0, sequence);
  for (let at = 0; at < key.length; at++) hash = mix(hash, key.charCodeAt(at));
  return hash;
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
    this.sum = (this.sum + hashOf(sequence, key)) | 0;
    this.last = sequence;
    this.note(sequence);
  }

  finish(): Checkpoints | undefined {
    const { stride, from, sums } = this;
    return sums.length > 0 ? { stride, from, sums, total: this.sum } : undefined;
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

export interface Interval {
  readonly from: number;
  readonly to: number;
}

/** With the keys of its tail, from which the sums up to each of those follow. */
export interface HashedChannel {
  readonly checkpoints: Checkpoints;
  readonly tailFrom: number;
  readonly tailLength: number;
  /** By place in the tail. */
  readonly keyAt: (at: number) => string;
}

function sumAt(
  { checkpoints: { sums, from, stride, total }, tailFrom, tailLength, keyAt }: HashedChannel,
  sequence: number,
): number | undefined {
  const within = sequence + 1 - tailFrom;
  if (within < 0 || within > tailLength) return sums[(sequence - from) / stride];
  let sum = total;
  for (let at = within; at < tailLength; at++) sum = (sum - hashOf(tailFrom + at, keyAt(at))) | 0;
  return sum;
}

/** The checkpoints that both have are `stride` apart from `start` on, and both go on to `end`. */
function commonPlaces(a: HashedChannel, b: HashedChannel): { start: number; end: number; stride: number } {
  const stride = Math.max(a.checkpoints.stride, b.checkpoints.stride);
  return {
    start: Math.ceil(Math.max(a.checkpoints.from, b.checkpoints.from) / stride) * stride,
    end: Math.min(...[a, b].map(({ tailFrom, tailLength }) => tailFrom + tailLength - 1)),
    stride,
  };
}

/** All that `firstUnequalInterval` can vouch for. */
export function hashedInterval(a: HashedChannel, b: HashedChannel): Interval | undefined {
  const { start, end, stride } = commonPlaces(a, b);
  const to = end + 1 >= Math.max(a.tailFrom, b.tailFrom) ? end : end - (end % stride);
  return to > start ? { from: start + 1, to } : undefined;
}

/** The first interval up to `until`, between places for which both have sums, in which the two differ. */
export function firstUnequalInterval(a: HashedChannel, b: HashedChannel, until: number): Interval | undefined {
  const { start, end: last, stride } = commonPlaces(a, b);
  const end = Math.min(until, last);
  const gapAt = (sequence: number): number | undefined => {
    const [first, second] = [sumAt(a, sequence), sumAt(b, sequence)];
    return first === undefined || second === undefined ? undefined : (first - second) | 0;
  };
  for (let from = start; from < end; from += stride) {
    const to = Math.min(from + stride, end);
    const [before, after] = [gapAt(from), gapAt(to)];
    if (before !== undefined && after !== undefined && before !== after) return { from: from + 1, to };
  }
  return undefined;
}
