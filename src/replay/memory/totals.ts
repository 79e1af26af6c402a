/**
 * Finds the running total that keeps a computation alive, as `total += loss` does with an autograd graph. From the last
 * thing that a step leaves, it follows the launches that share memory with it, to one that also has a scalar from an
 * earlier step and nothing else that old.
 */
import type { Call } from '../../trace/call.js';
import type { Allocation } from '../model/view.js';

const KEPT_LAUNCHES = 8192;
/** Beyond this the chain is a backward pass, which keeps nothing. */
const LONGEST_CHAIN = 16;
/** The smallest block of PyTorch's. */
const SCALAR_BYTES = 512;

interface Launch {
  readonly call: Call;
  readonly holdings: readonly Allocation[];
}

function indexOf({ created }: Allocation): number {
  return created?.index ?? 0;
}

export class RecentLaunches {
  #launches: Launch[] = [];

  add(call: Call, holdings: readonly Allocation[]): void {
    if (this.#launches.push({ call, holdings }) > 2 * KEPT_LAUNCHES)
      this.#launches = this.#launches.slice(KEPT_LAUNCHES);
  }

  /** `lasts` has one holding for each step, the oldest first. The latest step may have been cut short. */
  totalAfter(lasts: readonly Allocation[]): Call | undefined {
    const [before, last, next] = lasts.slice(-3);
    if (!before || !last || !next) return undefined;
    const followed = new Set([last]);
    let length = 0;
    for (const { call, holdings } of this.#launches) {
      if (call.index < indexOf(last) || !holdings.some((holding) => followed.has(holding))) continue;
      if (call.index > indexOf(next) || ++length > LONGEST_CHAIN) break;
      // What the step before made just after its last lasting tensor is nearer to that one than to this.
      const older = holdings.filter((holding) => 2 * indexOf(holding) < indexOf(before) + indexOf(last));
      if (older.length > 0 && older.every(({ size }) => size <= SCALAR_BYTES)) return call;
      for (const holding of holdings) if (!older.includes(holding)) followed.add(holding);
    }
    return undefined;
  }
}
