/** One process's texts. A program can make new ones for ever, so only the first stay in memory. */

import { decode, fieldsOf, messageType } from './schema.js';
import { withoutCredentials } from './secrets.js';

/** Gives a `Definitions` message again. */
export type Reread = () => Uint8Array;

const KEPT_BYTES = 32 << 20;
const TEXT_OVERHEAD = 64;
const PAGES_AT_HAND = 4;
const RECALLED_TEXTS = 1 << 16;

/** The texts of one message that stayed in the file. Their ids come in runs. */
interface Page {
  readonly reread: Reread;
  readonly runs: { low: number; high: number }[];
}

export class Texts {
  private readonly kept = new Map<number, string>();
  private keptBytes = 0;
  private readonly pages: Page[] = [];
  /** The latest pages to be read. */
  private atHand: Map<number, string>[] = [];
  /** Texts that are used again long after they were defined, which would each cost a page every time. */
  private readonly recalled = new Map<number, string>();

  /** Returns whether that took memory beyond what is set aside for texts. */
  add(id: number, value: string, reread: Reread): boolean {
    if (this.keptBytes < KEPT_BYTES || this.kept.has(id)) {
      this.kept.set(id, withoutCredentials(value));
      this.keptBytes += TEXT_OVERHEAD + value.length;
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

  get(id: number): string | undefined {
    const kept = this.kept.get(id);
    if (kept !== undefined || id === 0 || this.pages.length === 0) return kept;
    const text = this.recalled.get(id) ?? this.atHand.find((texts) => texts.has(id))?.get(id);
    return text ?? this.fetch(id);
  }

  private fetch(id: number): string | undefined {
    const page = this.pages.findLast(({ runs }) => runs.some(({ low, high }) => id >= low && id <= high));
    if (!page) return undefined;
    const texts = textsIn(page.reread());
    this.atHand = [texts, ...this.atHand.slice(0, PAGES_AT_HAND - 1)];
    const text = texts.get(id);
    if (this.recalled.size >= RECALLED_TEXTS) this.recalled.clear();
    if (text !== undefined) this.recalled.set(id, text);
    return text;
  }
}

function textsIn(message: Uint8Array): Map<number, string> {
  const field = messageType('Definitions').fields.text?.id;
  const texts = new Map<number, string>();
  for (const { number, value } of fieldsOf(message)) {
    const text = number === field && value instanceof Uint8Array ? decode('Text', value) : undefined;
    if (text) texts.set(text.id, withoutCredentials(text.value));
  }
  return texts;
}
