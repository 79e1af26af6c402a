import { addressFields } from '../address.js';
import type { Call } from '../call.js';
import { limits } from '../limits.js';
import { encodeFields } from '../schema.js';
import type { Signature } from '../signature.js';
import { blockColumns, FLAG_BITS, makeColumns, Shape } from './layout.js';
import { VarintColumn } from './varints.js';

/** A mark as a block holds it. */
export interface MarkRecord {
  readonly kind: number;
  readonly thread: number;
  readonly site: number;
  readonly text: number;
  readonly id: number;
  readonly start: number;
}

/** Leaves room within the limit on a section for the largest call. */
const FULL_BYTES = limits.sectionBytes / 4;

const float = new Float64Array(1);
const floatHalves = new Int32Array(float.buffer);

function hashOf(seed: number, values: readonly number[]): number {
  let hash = seed;
  for (let at = 0; at < values.length; at++) {
    float[0] = values[at] ?? 0;
    hash = Math.imul(hash ^ (floatHalves[0] ?? 0), 0x9e3779b1);
    hash = Math.imul(hash ^ (hash >>> 15) ^ (floatHalves[1] ?? 0), 0x85ebca6b);
    hash ^= hash >>> 13;
  }
  // Small enough to be a key that is not boxed.
  return hash >> 2;
}

function equal(a: readonly number[], b: readonly number[]): boolean {
  if (a.length !== b.length) return false;
  for (let at = 0; at < a.length; at++) {
    if (!Object.is(a[at], b[at])) return false;
  }
  return true;
}

function haveSameValues(a: Call, b: Call): boolean {
  if (a.fn !== b.fn || !equal(a.args, b.args) || !equal(a.items, b.items)) return false;
  const [wide, otherWide] = [a.detail?.wide, b.detail?.wide];
  return wide === otherWide || [...(wide ?? [])].every(([slot, value]) => otherWide?.get(slot) === value);
}

/** Builds one Block message. Of two shapes or lists with one hash the later is kept, which costs only a repetition. */
export class BlockWriter {
  entries = 0;
  private readonly columns = makeColumns(() => new VarintColumn());
  private readonly shapes = new Map<number, { readonly row: readonly number[]; readonly reference: number }>();
  private readonly callLists = new Map<number, { readonly call: Call; readonly reference: number }>();
  private readonly markLists = new Map<number, number>();
  private readonly row = new Array<number>(Shape.width).fill(0);
  private shapeCount = 0;
  private listCount = 0;
  private time = 0;

  constructor(private readonly capacity: number) {}

  get full(): boolean {
    const { lists, addresses } = this.columns;
    return this.entries >= this.capacity || lists.length + addresses.length >= FULL_BYTES;
  }

  /** Returns whether the call's values are new to the block. */
  addCall(call: Call, signature: Signature): boolean {
    let depth = 0;
    for (let outer = call.parent; outer; outer = outer.parent) depth++;
    const { row, columns } = this;
    row[Shape.tag] = 0;
    row[Shape.thread] = call.thread.id;
    row[Shape.site] = call.site;
    row[Shape.function] = call.fn.id;
    row[Shape.context] = call.context;
    row[Shape.depthAndFlags] = (depth << FLAG_BITS) | call.flags;
    row[Shape.kernel] = call.kernel?.id ?? 0;
    row[Shape.result] = call.result + 1;
    if (Number.isFinite(call.end)) columns.duration.integer(call.end - call.start);
    if (call.detail) this.addDetail(call);
    const reference = this.callList(call, signature);
    this.addEntry(reference, call.start);
    return reference === 0;
  }

  addMark({ kind, thread, site, text, id, start }: MarkRecord): void {
    const row = this.row.fill(0);
    row[Shape.tag] = kind + 1;
    row[Shape.thread] = thread;
    row[Shape.site] = site;
    row[Shape.function] = text;
    const reference = this.markLists.get(id) ?? 0;
    if (reference === 0) {
      this.markLists.set(id, ++this.listCount);
      this.columns.lists.integer(1);
      this.columns.lists.integer(id);
    }
    this.addEntry(reference, start);
  }

  finish(): Uint8Array {
    return encodeFields(blockColumns.map((name, index) => [index + 1, this.columns[name].bytes]));
  }

  private addEntry(listReference: number, start: number): void {
    this.columns.shape.integer(this.shapeOfRow());
    this.columns.list.integer(listReference);
    this.columns.gap.integer(start - this.time);
    this.time = start;
    this.entries++;
  }

  private shapeOfRow(): number {
    const hash = hashOf(0, this.row);
    const known = this.shapes.get(hash);
    if (known && equal(known.row, this.row)) return known.reference;
    this.shapes.set(hash, { row: this.row.slice(), reference: ++this.shapeCount });
    for (const value of this.row) this.columns.shapes.integer(value);
    return 0;
  }

  private callList(call: Call, { encodings, itemEncodings }: Signature): number {
    const { args, items } = call;
    const hash = hashOf(hashOf(call.fn.id, args), items);
    const known = this.callLists.get(hash);
    if (known && haveSameValues(known.call, call)) return known.reference;

    const length = args.length + items.length;
    this.listCount++;
    if (length <= limits.sharedList) this.callLists.set(hash, { call, reference: this.listCount });
    const { lists } = this.columns;
    lists.integer(length);
    for (let slot = 0; slot < length; slot++) {
      const item = slot - args.length;
      const exact = call.detail?.wide?.get(slot);
      if (exact !== undefined) lists.exact(exact);
      else if (item < 0) lists.value(args[slot] ?? 0, encodings[slot] ?? 'unsigned');
      else lists.value(items[item] ?? 0, itemEncodings[item % itemEncodings.length] ?? 'unsigned');
    }
    return 0;
  }

  private addDetail({ detail, end }: Call): void {
    const { polls, addresses } = this.columns;
    if (detail?.repeats) {
      for (const value of [this.entries, detail.repeats, detail.lastRepeat ?? end]) polls.integer(value);
    }
    if (detail?.address) {
      for (const value of [this.entries, ...addressFields(detail.address)]) addresses.integer(value);
    }
  }
}
