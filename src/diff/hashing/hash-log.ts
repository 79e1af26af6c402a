/** The calls of a strand as four numbers each, kept in memory up to a budget and beyond that in a temporary file. */
import { closeSync, mkdtempSync, openSync, readSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CutraceError, messageOf } from '../../base/errors.js';
import { mix } from '../hash.js';

const [QUESTION, OUTCOME, SOURCE, INDEX, WORDS] = [0, 1, 2, 3, 4];
const PAGE_SHIFT = 12;
const PAGE_CALLS = 1 << PAGE_SHIFT;
const PAGE_BYTES = PAGE_CALLS * WORDS * Int32Array.BYTES_PER_ELEMENT;
/** Enough for the furthest that alignment looks ahead. */
const CACHED_PAGES = 8;

/** A full page, or its position in the file. */
type Stored = Int32Array | number;

/** Holds the full pages of several tapes. */
export class Shelf {
  private file: number | undefined = undefined;
  private length = 0;

  constructor(private budgetBytes: number) {}

  put(page: Int32Array): Stored {
    this.budgetBytes -= PAGE_BYTES;
    if (this.budgetBytes >= 0) return page.slice();
    try {
      this.file ??= openNameless();
      for (let done = 0; done < PAGE_BYTES; ) {
        done += writeSync(this.file, page, done, PAGE_BYTES - done, this.length + done);
      }
    } catch (error) {
      throw new CutraceError(`a diff this long needs room in ${tmpdir()} (or set TMPDIR): ${messageOf(error)}`);
    }
    this.length += PAGE_BYTES;
    return this.length - PAGE_BYTES;
  }

  read(position: number): Int32Array {
    const page = new Int32Array(PAGE_CALLS * WORDS);
    if (this.file !== undefined) readSync(this.file, page, 0, PAGE_BYTES, position);
    return page;
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file);
    this.file = undefined;
  }
}

/** A file that is gone as soon as it is closed, however the process ends. */
function openNameless(): number {
  const folder = mkdtempSync(join(tmpdir(), 'cutrace-diff-'));
  try {
    return openSync(join(folder, 'tape'), 'w+');
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export class Tape {
  length = 0;
  /** Of all tokens, in order. */
  checksum = 0;
  private readonly stored: Stored[] = [];
  private readonly cache = new Map<number, Int32Array>();
  private last: Int32Array = new Int32Array(16 * WORDS);
  private recent: Int32Array = this.last;
  private recentNumber = -1;

  constructor(private readonly shelf: Shelf) {}

  /** `question` is the hash of the call's place and inputs. All calls are pushed before any is read. */
  push(question: number, outcome: number, source: number, index: number): void {
    const at = (this.length++ % PAGE_CALLS) * WORDS;
    if (at === this.last.length) {
      const larger = new Int32Array(2 * at);
      larger.set(this.last);
      this.last = larger;
    }
    const { last } = this;
    last[at + QUESTION] = question;
    last[at + OUTCOME] = outcome;
    last[at + SOURCE] = source;
    last[at + INDEX] = index;
    this.checksum = mix(this.checksum, question ^ outcome);
    if (this.length % PAGE_CALLS === 0) this.stored.push(this.shelf.put(last));
  }

  /** Equal for calls that are the same. */
  token(position: number): number {
    return this.word(position, QUESTION) ^ this.word(position, OUTCOME);
  }

  question(position: number): number {
    return this.word(position, QUESTION);
  }

  outcome(position: number): number {
    return this.word(position, OUTCOME);
  }

  source(position: number): number {
    return this.word(position, SOURCE);
  }

  index(position: number): number {
    return this.word(position, INDEX) >>> 0;
  }

  private word(position: number, word: number): number {
    const number = position >>> PAGE_SHIFT;
    if (number !== this.recentNumber) {
      this.recent = this.page(number);
      this.recentNumber = number;
    }
    return this.recent[(position & (PAGE_CALLS - 1)) * WORDS + word] ?? 0;
  }

  private page(number: number): Int32Array {
    const stored = this.stored[number] ?? this.last;
    if (typeof stored !== 'number') return stored;
    const page = this.cache.get(number) ?? this.shelf.read(stored);
    this.cache.delete(number);
    this.cache.set(number, page);
    const [oldest = number] = this.cache.keys();
    if (this.cache.size > CACHED_PAGES) this.cache.delete(oldest);
    return page;
  }
}
