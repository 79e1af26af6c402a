/** How long the calls of one place took in one run. */

/** Longer than any call that only talks to the driver should take. */
const LONG_NS = 1e6;
const BUCKETS_A_DOUBLING = 4;
const BUCKETS = 40 * BUCKETS_A_DOUBLING;

export class Durations {
  count = 0;
  totalNs = 0;
  /** The calls that were long while the GPU had work that they could be waiting for. */
  waits = 0;
  waitedNs = 0;
  /** The index of the first call, and that of the longest wait. */
  first = -1;
  worst = -1;
  private worstNs = 0;
  private sumOfLogs = 0;
  private readonly histogram = new Uint32Array(BUCKETS);

  add(index: number, ns: number, mayWait: boolean): void {
    const log = Math.log2(Math.max(1, ns));
    const bucket = Math.min(BUCKETS - 1, Math.floor(log * BUCKETS_A_DOUBLING));
    this.histogram[bucket] = (this.histogram[bucket] ?? 0) + 1;
    if (this.count++ === 0) this.first = index;
    this.totalNs += ns;
    this.sumOfLogs += log;
    if (!mayWait || ns < LONG_NS) return;
    this.waits++;
    this.waitedNs += ns;
    if (ns > this.worstNs) [this.worst, this.worstNs] = [index, ns];
  }

  static of(parts: Iterable<Durations | undefined>): Durations {
    const whole = new Durations();
    for (const part of parts) if (part) whole.absorb(part);
    return whole;
  }

  /** The geometric mean, which a few slow calls hardly move. */
  get typicalNs(): number {
    return this.count > 0 ? 2 ** (this.sumOfLogs / this.count) : 0;
  }

  /** To within a tenth. */
  quantileNs(share: number): number {
    let below = 0;
    const bucket = this.histogram.findIndex((calls) => {
      below += calls;
      return below >= Math.max(1, share * this.count);
    });
    return bucket < 0 ? 0 : 2 ** ((bucket + 0.5) / BUCKETS_A_DOUBLING);
  }

  private absorb(part: Durations): void {
    if (this.count === 0 || part.first < this.first) this.first = part.first;
    this.count += part.count;
    this.totalNs += part.totalNs;
    this.sumOfLogs += part.sumOfLogs;
    this.waits += part.waits;
    this.waitedNs += part.waitedNs;
    if (part.worstNs > this.worstNs) [this.worst, this.worstNs] = [part.worst, part.worstNs];
    for (const [bucket, calls] of part.histogram.entries())
      this.histogram[bucket] = (this.histogram[bucket] ?? 0) + calls;
  }
}
