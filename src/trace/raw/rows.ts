import { addon, type DecodedChunk } from '../addon.js';
import { limits } from '../limits.js';
import { decode, type Field, fieldsOf, type Long, type Messages } from '../schema.js';

/** The 32-bit columns of a decoded call or mark. `struct Row` in native/decode/decoder.h has the same layout. */
export const Column = {
  /** 0 for a call; for a mark, its kind plus 1. */
  tag: 0,
  thread: 1,
  site: 2,
  /** For a mark, its text. */
  function: 3,
  depth: 4,
  flags: 5,
  kernel: 6,
  returned: 7,
  result: 8,
  repeats: 9,
  /** Where in `words` the inputs stand, followed by the outputs. */
  argsAt: 10,
  inputs: 11,
  outputs: 12,
  itemsAt: 13,
  items: 14,
  /** Where in `words` the fields of an AddressInfo stand, plus 1; 0 without one. */
  addressAt: 15,
  // These take two columns each, the low half first.
  start: 16,
  end: 18,
  lastRepeat: 20,
  /** For a mark, its id. */
  context: 22,
} as const;

export const ROW = 24;

export function decodeChunk(payload: Uint8Array): DecodedChunk {
  return addon()?.decodeChunk(payload) ?? decodeChunkWithProtobufjs(payload);
}

export function decodeChunkWithProtobufjs(payload: Uint8Array): DecodedChunk {
  const table = new RowTable();
  let consumed = 0;
  for (const field of fieldsOf(payload)) {
    if (!table.add(field)) break;
    consumed = field.end;
  }
  return { rows: Uint32Array.from(table.rows), words: Uint32Array.from(table.words), consumed };
}

/** The fields of CallChunk. */
const CALL = 1;
const ADDENDUM = 2;
const MARK = 3;
const THREAD = 4;

class RowTable {
  readonly rows: number[] = [];
  readonly words: number[] = [];
  private thread = 0;
  private readonly latestAtDepth: number[] = [];

  /** False if the record is malformed. */
  add({ number, value }: Field): boolean {
    if (number === THREAD && typeof value === 'number') this.thread = value;
    if (!(value instanceof Uint8Array)) return true;
    if (number === CALL) return this.addCall(decode('Call', value));
    if (number === ADDENDUM) return this.amend(decode('Addendum', value));
    return number !== MARK || this.addMark(decode('Mark', value));
  }

  private addCall(call: Messages['Call'] | undefined): boolean {
    if (!call) return false;
    const { depth, inputs, outputs, items } = call;
    if (depth <= limits.callDepth) this.latestAtDepth[depth] = this.rows.length;
    const argsAt = this.store(inputs);
    this.store(outputs);
    this.rows.push(0, this.thread, call.site, call.function, depth, call.flags, call.kernel, Number(call.returned));
    this.rows.push(
      call.result,
      call.repeats,
      argsAt,
      inputs.length,
      outputs.length,
      this.store(items),
      items.length,
      0,
    );
    for (const { low, high } of [call.start, call.end, call.lastRepeat, call.context]) this.rows.push(low, high);
    return true;
  }

  private addMark(mark: Messages['Mark'] | undefined): boolean {
    if (!mark) return false;
    const row = new Array<number>(ROW).fill(0);
    row[Column.tag] = Math.min((mark.kind >>> 0) + 1, 0xffffffff);
    row[Column.thread] = this.thread;
    row[Column.site] = mark.site;
    row[Column.function] = mark.text;
    row.splice(Column.start, 2, mark.time.low, mark.time.high);
    row.splice(Column.context, 2, mark.id.low, mark.id.high);
    this.rows.push(...row);
    return true;
  }

  private amend(addendum: Messages['Addendum'] | undefined): boolean {
    if (!addendum) return false;
    const { kernel, items, address } = addendum;
    const row = this.latestAtDepth[addendum.depth];
    if (row === undefined) return true;
    if (kernel !== 0) this.rows[row + Column.kernel] = kernel;
    if (items.length > 0) {
      this.rows[row + Column.itemsAt] = this.store(items);
      this.rows[row + Column.items] = items.length;
    }
    if (address) this.rows[row + Column.addressAt] = this.store(addressWords(address)) + 1;
    return true;
  }

  private store(values: readonly Long[]): number {
    const at = this.words.length / 2;
    for (const { low, high } of values) this.words.push(low, high);
    return at;
  }
}

function addressWords(address: Messages['AddressInfo']): Long[] {
  const small = (low: number) => ({ low, high: 0 });
  return [
    small(address.region),
    address.regionStart,
    address.regionSize,
    small(address.memoryType),
    small(Number(address.managed)),
    address.allocationStart,
    address.allocationSize,
    address.context,
  ];
}
