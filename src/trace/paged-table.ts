/** Definitions of which a program can make new ones for ever, such as texts and kernels. Only the first stay in memory. */
import { Damage } from './losses.js';
import { fieldsOf, messageType } from './schema.js';

/** Gives a `Definitions` message again. */
export type Reread = () => Uint8Array;

const KEPT_BYTES = 16 << 20;
/** Roughly what an entry takes in memory. */
const ENTRY_OVERHEAD = 256;
const MEMORY_PER_BYTE = 2;
const PAGES_AT_HAND = 4;
const RECALLED_ENTRIES = 1 << 14;

/** The entries of one message that stayed in the file. Their ids come in runs. */
interface Page {
  readonly reread: Reread;
  readonly runs: { low: number; high: number }[];
}

export class PagedTable<Value> {
  private readonly kept = new Map<number, Value>();
  private keptBytes = 0;
  private readonly pages: Page[] = [];
  /** The latest pages to be read. */
  private atHand: Map<number, Value>[] = [];
  /** Entries that are used again long after they were defined, which would each cost a page every time. */
  private readonly recalled = new Map<number, Value>();

  /** `field` is its name in the `Definitions` message. `parse` throws `Damage` for one that is malformed. */
  constructor(
    private readonly field: string,
    private readonly parse: (bytes: Uint8Array) => readonly [id: number, value: Value],
  ) {}

  /** Returns whether that took memory beyond what is set aside for the table. */
  add(bytes: Uint8Array, reread: Reread): boolean {
    const [id, value] = this.parse(bytes);
    if (id === 0) throw new Damage('a definition has no id');
    if (this.keptBytes < KEPT_BYTES || this.kept.has(id)) {
      this.kept.set(id, value);
      this.keptBytes += ENTRY_OVERHEAD + MEMORY_PER_BYTE * bytes.length;
      return false;
    }
    if (this.pages.at(-1)?.reread !== reread) this.pages.push({ reread, runs: [] });
    const runs = this.pages.at(-1)?.runs ?? [];
    // A packed file has two series of ids, one rising and one falling.
    const run = runs.slice(-2).find(({ low, high }) => id === high + 1 || id === low - 1);
    if (!run) return runs.push({ low: id, high: id }) > 0;
    run.low = Math.min(run.low, id);
    run.high = Math.max(run.high, id);
    return false;
  }

  get(id: number): Value | undefined {
    const kept = this.kept.get(id);
    if (kept !== undefined || id === 0 || this.pages.length === 0) return kept;
    return this.recalled.get(id) ?? this.atHand.find((page) => page.has(id))?.get(id) ?? this.fetch(id);
  }

  private fetch(id: number): Value | undefined {
    const page = this.pages.findLast(({ runs }) => runs.some(({ low, high }) => id >= low && id <= high));
    if (!page) return undefined;
    const entries = this.entriesIn(page.reread());
    this.atHand = [entries, ...this.atHand.slice(0, PAGES_AT_HAND - 1)];
    const value = entries.get(id);
    if (this.recalled.size >= RECALLED_ENTRIES) this.recalled.clear();
    if (value !== undefined) this.recalled.set(id, value);
    return value;
  }

  /** Up to the first that is malformed, which was reported when the message was first read. */
  private entriesIn(message: Uint8Array): Map<number, Value> {
    const field = messageType('Definitions').fields[this.field]?.id;
    const entries = new Map<number, Value>();
    try {
      for (const { number, value } of fieldsOf(message)) {
        if (number === field && value instanceof Uint8Array) entries.set(...this.parse(value));
      }
    } catch (error) {
      if (!(error instanceof Damage)) throw error;
    }
    return entries;
  }
}
