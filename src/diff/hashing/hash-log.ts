/** The calls of a matched thread as four numbers each, in memory up to a budget and then in a temporary file. */
import { closeSync, mkdtempSync, openSync, readSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CutraceError, messageOf } from '../../base/errors.js';
import { mix } from '../hash.js';

const [INPUT_HASH, OUTCOME, CALL_SITE, INDEX, WORDS] = [0, 1, 2, 3, 4];
const PAGE_SHIFT = 12;
const PAGE_CALLS = 1 << PAGE_SHIFT;
/** The first page starts small and doubles, since most threads make few calls. */
const FIRST_PAGE_CALLS = 16;
const PAGE_BYTES = PAGE_CALLS * WORDS * Int32Array.BYTES_PER_ELEMENT;
/** Enough for the furthest that alignment looks ahead. */
const CACHED_PAGES = 8;

/** A full page, or its position in the file. */
type Stored = Int32Array | number;

/** Holds the full pages of several hash logs. */
export class SpillStore {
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
    return openSync(join(folder, 'hash-log'), 'w+');
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export class HashLog {
  length = 0;
  /** Of all tokens, in order. */
  checksum = 0;
  private readonly stored: Stored[] = [];
  private readonly cache = new Map<number, Int32Array>();
  private last: Int32Array = new Int32Array(FIRST_PAGE_CALLS * WORDS);
  private recent: Int32Array = this.last;
  private recentNumber = -1;

  constructor(private readonly store: SpillStore) {}

  /** `inputHash` is the hash of the call's site group and inputs. All calls are pushed before any is read. */
  push(inputHash: number, outcome: number, callSite: number, index: number): void {
    const at = (this.length++ % PAGE_CALLS) * WORDS;
    if (at === this.last.length) {
      const larger = new Int32Array(2 * at);
      larger.set(this.last);
      this.last = larger;
    }
    const { last } = this;
    last[at + INPUT_HASH] = inputHash;
    last[at + OUTCOME] = outcome;
    last[at + CALL_SITE] = callSite;
    last[at + INDEX] = index;
    this.checksum = mix(this.checksum, inputHash ^ outcome);
    if (this.length % PAGE_CALLS === 0) this.stored.push(this.store.put(last));
  }

  /** Equal for calls that are the same. */
  token(position: number): number {
    return this.word(position, INPUT_HASH) ^ this.word(position, OUTCOME);
  }

  inputHash(position: number): number {
    return this.word(position, INPUT_HASH);
  }

  outcome(position: number): number {
    return this.word(position, OUTCOME);
  }

  callSite(position: number): number {
    return this.word(position, CALL_SITE);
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
    const page = this.cache.get(number) ?? this.store.read(stored);
    this.cache.delete(number);
    this.cache.set(number, page);
    const [oldest = number] = this.cache.keys();
    if (this.cache.size > CACHED_PAGES) this.cache.delete(oldest);
    return page;
  }
}
