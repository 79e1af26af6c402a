import type { NonNegative, UInt } from '../../base/numbers.js';
import type { CallDescriber } from '../../replay/describe.js';
import type { Finding } from '../../replay/report-types.js';
import type { Frame } from '../../symbols/frame.js';
import { type Call, outermost } from '../../trace/call.js';
import { nameOf } from '../calls.js';

export interface SiteStats {
  readonly location: Frame | null;
  /** What the line calls, by time spent waiting. */
  readonly functions: readonly string[];
  readonly calls: UInt;
  readonly waitedMs: NonNegative;
  /** The longest wait. */
  readonly worstMs: NonNegative;
  /** Time in CUDA calls, waiting or not. */
  readonly totalMs: NonNegative;
}

/** One function's calls from one line. */
class Tally {
  calls = 0;
  blockingNs = 0;
  worstNs = 0;
  totalNs = 0;
  stalledNs = 0;

  get waitedNs(): number {
    return Math.max(this.blockingNs, this.stalledNs);
  }
}

interface Line {
  readonly location: Frame | null;
  readonly functions: Map<string, Tally>;
}

/** Totals by source line. Many stacks, and many processes, share a line. */
export class SiteTallies {
  readonly #lines = new Map<string, Line>();

  /** Gives what takes one process's calls, each with how long it took and how much of that it waited. */
  collector(describer: CallDescriber): (call: Call, durationNs: number, waitedNs: number) => void {
    const bySite: Tally[][] = [];
    return (call, durationNs, waitedNs) => {
      // A nested call's time lies within its parent's, but only the nested one knows whether it waited.
      const outer = outermost(call);
      const byFunction = bySite[outer.site] ?? [];
      const tally =
        byFunction[outer.fn.id] ?? this.#tallyOf(describer.stacks.location(outer.site), describer.nameOf(outer));
      bySite[outer.site] = byFunction;
      byFunction[outer.fn.id] = tally;
      tally.blockingNs += waitedNs;
      tally.worstNs = Math.max(tally.worstNs, waitedNs);
      if (call !== outer) return;
      tally.calls += 1 + (call.detail?.repeats ?? 0);
      tally.totalNs += Math.max(durationNs, waitedNs);
    };
  }

  /** Stalls in calls that were already taken to wait add nothing. */
  addStalls(findings: readonly Finding[]): void {
    for (const { call, stalledMs, worstMs = 0 } of findings) {
      if (!stalledMs) continue;
      const tally = this.#tallyOf(call.location, nameOf(call));
      tally.stalledNs += stalledMs * 1e6;
      tally.worstNs = Math.max(tally.worstNs, worstMs * 1e6);
    }
  }

  /** By time spent waiting, then by total time. */
  list(): SiteStats[] {
    return Array.from(this.#lines.values(), summarise).sort((a, b) => b.waitedMs - a.waitedMs || b.totalMs - a.totalMs);
  }

  #tallyOf(location: Frame | null, name: string): Tally {
    const key = location?.file ? `${location.file}:${location.line}` : `${location?.module}+${location?.offset}`;
    const line = this.#lines.get(key) ?? { location, functions: new Map<string, Tally>() };
    const tally = line.functions.get(name) ?? new Tally();
    this.#lines.set(key, line);
    line.functions.set(name, tally);
    return tally;
  }
}

function summarise({ location, functions }: Line): SiteStats {
  const ranked = [...functions].sort(([, a], [, b]) => b.waitedNs - a.waitedNs || b.totalNs - a.totalNs);
  const sum = (key: keyof Tally) => ranked.reduce((total, [, tally]) => total + tally[key], 0);
  return {
    location,
    functions: ranked.map(([name]) => name),
    calls: sum('calls'),
    waitedMs: sum('waitedNs') / 1e6,
    worstMs: Math.max(...ranked.map(([, tally]) => tally.worstNs)) / 1e6,
    totalMs: sum('totalNs') / 1e6,
  };
}
