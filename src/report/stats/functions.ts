import type { NonNegative, UInt } from '../../base/numbers.js';
import { type Call, type FunctionInfo, hasFailed } from '../../trace/call.js';
import type { Count } from '../../trace/process.js';

export interface FunctionStats {
  readonly name: string;
  /** Such as `driver` or `runtime`. The list of domains can grow. */
  readonly domain: string;
  /** All calls: logged, counted and the recorder's own. */
  readonly calls: UInt;
  /** Not-ready is no error. */
  readonly errors: UInt;
  /** Over the logged calls. */
  readonly totalMs: NonNegative;
  readonly worstMs: NonNegative;
  /** The program's calls that were counted rather than logged: queries and repeated polls. */
  readonly counted: UInt;
  /** Calls that the recorder itself made. */
  readonly byRecorder: UInt;
}

class Tally {
  logged = 0;
  errors = 0;
  totalNs = 0;
  worstNs = 0;
  counted = 0;
  byRecorder = 0;

  constructor(readonly fn: FunctionInfo) {}
}

/** Totals by function, over all processes and all of a function's ABI versions. */
export class FunctionTallies {
  readonly #byName = new Map<string, Tally>();

  addCall(call: Call, durationNs: number): void {
    const tally = this.#tallyOf(call.fn);
    tally.logged++;
    if (hasFailed(call)) tally.errors++;
    tally.totalNs += durationNs;
    tally.worstNs = Math.max(tally.worstNs, durationNs);
    tally.counted += call.detail?.repeats ?? 0;
  }

  addCount({ fn, byProgram, byRecorder }: Count): void {
    if (byProgram + byRecorder === 0) return;
    const tally = this.#tallyOf(fn);
    tally.counted += byProgram;
    tally.byRecorder += byRecorder;
  }

  /** By total time, then by calls. */
  list(): FunctionStats[] {
    return Array.from(this.#byName.values(), ({ fn, logged, errors, totalNs, worstNs, counted, byRecorder }) => ({
      name: fn.name,
      domain: fn.domain.name,
      calls: logged + counted + byRecorder,
      errors,
      totalMs: totalNs / 1e6,
      worstMs: worstNs / 1e6,
      counted,
      byRecorder,
    })).sort((a, b) => b.totalMs - a.totalMs || b.calls - a.calls);
  }

  #tallyOf(fn: FunctionInfo): Tally {
    let tally = this.#byName.get(fn.name);
    if (!tally) {
      tally = new Tally(fn);
      this.#byName.set(fn.name, tally);
    }
    return tally;
  }
}
