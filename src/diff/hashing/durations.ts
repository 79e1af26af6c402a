/** How long the calls of one site group took in one run. */

/** Times any duration, this still fits a double. */
const LARGEST_PRODUCT = 1e250;

export class Durations {
  count = 0;
  totalNs = 0;
  /** The calls that took longer than such calls do, while the GPU had work. */
  waits = 0;
  waitedNs = 0;
  /** The index of the first call, and that of the longest wait. */
  first = -1;
  worst = -1;
  private worstNs = 0;
  private sumOfLogs = 0;
  /** Of the durations that are not yet in that sum: multiplying is much quicker than taking a logarithm. */
  private product = 1;

  add(index: number, ns: number, waited: boolean): void {
    if (this.count++ === 0) this.first = index;
    this.totalNs += ns;
    this.product *= Math.max(1, ns);
    if (this.product > LARGEST_PRODUCT) {
      this.sumOfLogs += Math.log2(this.product);
      this.product = 1;
    }
    if (!waited) return;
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
    return this.count > 0 ? 2 ** ((this.sumOfLogs + Math.log2(this.product)) / this.count) : 0;
  }

  private absorb(part: Durations): void {
    if (this.count === 0 || part.first < this.first) this.first = part.first;
    this.count += part.count;
    this.totalNs += part.totalNs;
    this.sumOfLogs += part.sumOfLogs + Math.log2(part.product);
    this.waits += part.waits;
    this.waitedNs += part.waitedNs;
    if (part.worstNs > this.worstNs) [this.worst, this.worstNs] = [part.worst, part.worstNs];
  }
}
