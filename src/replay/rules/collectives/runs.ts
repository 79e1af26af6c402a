/** Run-length coding of a sequence of small numbers, in which a whole pattern can repeat. */
import type { Run } from './summary.js';

/** The longest pattern that is found: a step with more operations than this is not seen to repeat. */
const MAX_PERIOD = 4096;
/** Fewer symbols than this are not worth a run of their own. */
const MIN_RUN = 8;

interface OpenRun {
  readonly from: number;
  to: number;
  readonly pattern: readonly number[];
}

/** For each place, the length of the longest stretch that ends there and is also a prefix. */
export function borders(symbols: readonly unknown[]): number[] {
  const lengths = [0];
  for (let at = 1, length = 0; at < symbols.length; at++) {
    while (length > 0 && symbols[at] !== symbols[length]) length = lengths[length - 1] as number;
    if (symbols[at] === symbols[length]) length++;
    lengths.push(length);
  }
  return lengths;
}

/** The longest end of the symbols that goes through some pattern at least twice. */
function repeatingEnd(symbols: readonly number[]): { length: number; period: number } | undefined {
  const lengths = borders(symbols.toReversed());
  const last = lengths.findLastIndex((border, at) => 2 * border > at && at + 1 - border <= MAX_PERIOD);
  return last + 1 < MIN_RUN ? undefined : { length: last + 1, period: last + 1 - (lengths[last] as number) };
}

/**
 * Symbols wait in a buffer until it could hold the longest pattern three times: a layer's pattern repeats too, but the
 * step's is the one that lasts. Time is linear.
 */
export class RunCoder {
  private readonly runs: OpenRun[] = [];
  /** The last run, while the symbols go on repeating it. */
  private repeating: OpenRun | undefined = undefined;
  private buffer: number[] = [];
  /** The place of the next symbol. */
  private next = 0;

  add(place: number, symbol: number): void {
    if (place !== this.next) this.flush();
    this.next = place + 1;
    const run = this.repeating;
    if (run && symbolAt(run, place) === symbol) {
      run.to = place;
      return;
    }
    this.repeating = undefined;
    if (this.buffer.push(symbol) === 3 * MAX_PERIOD) this.drain();
  }

  finish(): readonly Run[] {
    this.flush();
    return this.runs;
  }

  private flush(): void {
    if (this.buffer.length > 0) this.drain();
    this.repeating = undefined;
  }

  /** Codes the buffer from its end backwards. */
  private drain(): void {
    const { buffer } = this;
    const first = this.next - buffer.length;
    const found: OpenRun[] = [];
    let [end, literalEnd] = [buffer.length, buffer.length];
    const take = (from: number, to: number, period = to - from): void => {
      if (to > from) found.push({ from: first + from, to: first + to - 1, pattern: buffer.slice(from, from + period) });
    };
    // Where nothing repeats, or only briefly, it looks again further and further back.
    for (let skip = 1; end > 0; skip = Math.ceil(skip * 1.25)) {
      const repeat = repeatingEnd(buffer.slice(0, end));
      if (repeat && repeat.length >= skip) {
        take(end, literalEnd);
        take(end - repeat.length, end, repeat.period);
        literalEnd = end - repeat.length;
        end = literalEnd;
      } else end -= skip;
    }
    take(0, literalEnd);
    this.repeating = found[0];
    this.runs.push(...found.reverse());
    this.buffer = [];
  }
}

export function symbolAt({ from, pattern }: Run, place: number): number {
  return pattern[(place - from) % pattern.length] as number;
}

/** How many of a run's first `length` places hold the symbol. */
export function countIn({ pattern }: Run, length: number, symbol: number): number {
  const count = (symbols: readonly number[]): number => symbols.filter((each) => each === symbol).length;
  return Math.floor(length / pattern.length) * count(pattern) + count(pattern.slice(0, length % pattern.length));
}

/** The run that holds a place. */
export function runAt(runs: readonly Run[], place: number): Run | undefined {
  let [low, high] = [0, runs.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((runs[middle] as Run).to < place) low = middle + 1;
    else high = middle;
  }
  const run = runs[low];
  return run && run.from <= place ? run : undefined;
}

/** The first place that both lists hold, and at which their symbols are not `equal`. */
export function firstUnequalPlace(
  first: readonly Run[],
  second: readonly Run[],
  equal: (a: number, b: number) => boolean,
): number | undefined {
  for (let i = 0, j = 0; i < first.length && j < second.length; ) {
    const [a, b] = [first[i] as Run, second[j] as Run];
    const from = Math.max(a.from, b.from);
    // Two patterns that agree for the sum of their lengths agree for ever.
    const to = Math.min(a.to, b.to, from + a.pattern.length + b.pattern.length);
    for (let place = from; place <= to; place++) if (!equal(symbolAt(a, place), symbolAt(b, place))) return place;
    if (a.to < b.to) i++;
    else j++;
  }
  return undefined;
}
