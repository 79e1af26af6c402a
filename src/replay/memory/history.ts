/** A process's memory over time, in a space that does not grow with the trace. */
import type { ProcessTrace } from '../../trace/process.js';
import type { HighWater, MemoryLedger, Statement } from './ledger.js';

const SPANS = 160;

export class MemoryHistory {
  /** From the first allocation, or a window's start, to the end of the process. */
  fromNs: number | undefined;
  readonly toNs: number;
  readonly #spans: Statement[] = [];
  readonly #mark: HighWater;

  constructor(
    private readonly ledger: MemoryLedger,
    { window, ending }: ProcessTrace,
  ) {
    this.fromNs = window?.from;
    this.toNs = ending.time;
    this.#mark = ledger.highWater();
    ledger.onChange = (timeNs) => {
      this.fromNs ??= timeNs;
      this.#closeSpans(Math.min(SPANS - 1, (SPANS * (timeNs - this.fromNs)) / Math.max(1, this.toNs - this.fromNs)));
    };
  }

  /** For each of equal spans, the moment in it at which lines held the most. Ask once the replay has ended. */
  spans(): readonly Statement[] {
    this.#closeSpans(SPANS);
    return this.#spans;
  }

  #closeSpans(count: number): void {
    while (this.#spans.length + 1 <= count) {
      this.#spans.push(this.ledger.statement(this.#mark));
      this.#mark.bytes = -1;
    }
  }
}
