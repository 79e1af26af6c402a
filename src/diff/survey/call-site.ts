import { stacksOf } from '../../symbols/stacks.js';
import type { Call, FunctionInfo } from '../../trace/call.js';
import type { ProcessTrace } from '../../trace/process.js';
import type { Caller } from './callers.js';

/** Bounds memory where a program starts a thread for each task. Calls of further threads count only in the total. */
const MOST_THREADS = 512;

/** The calls of one function, with one kernel, from one stack of one process. */
export class CallSite {
  count = 0;
  /** How many of them each thread made, by its id. */
  readonly callsByThread = new Map<number, { count: number }>();
  /** How many were made between a not-ready poll and the next. */
  whilePolling = 0;
  readonly isPoll: boolean;
  /** For a poll: it found something not ready. */
  foundBusy = false;
  /** For a poll: it asked about more than one object. */
  pollsSeveral = false;
  private recent = { thread: 0, tally: { count: 0 } };

  constructor(
    /** Its index in `Survey.callSites`. */
    readonly id: number,
    readonly first: Call,
    readonly caller: Caller,
    readonly kernel: string,
  ) {
    this.isPoll = first.fn.traits.poll === true;
  }

  get fn(): FunctionInfo {
    return this.first.fn;
  }

  add(thread: number): void {
    this.count++;
    if (this.recent.thread !== thread) {
      const tally = this.callsByThread.get(thread) ?? { count: 0 };
      if (this.callsByThread.size < MOST_THREADS) this.callsByThread.set(thread, tally);
      this.recent = { thread, tally };
    }
    this.recent.tally.count++;
  }
}

/** The runtime function on whose behalf the calls were made, or else their own. It agrees with `CallReport.via`. */
export function outerName({ first: { parent, site }, fn }: CallSite, process: ProcessTrace): string {
  if (fn.domain.forwards) return fn.name;
  return (parent?.fn.domain.forwards ? parent.fn.name : stacksOf(process).via(site)) ?? fn.name;
}
