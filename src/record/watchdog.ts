import type { Call } from '../trace/call.js';
import type { ProcessTrace } from '../trace/process.js';
import type { RawFolder } from './raw-folder.js';

const SHORTEST_SLEEP_MS = 50;
/** The longest delay that a timer takes. */
const LONGEST_SLEEP_MS = 2 ** 31 - 1;

/** Calls `onHang` once no process of a recording has made progress for the timeout. */
export class Watchdog {
  private timer: NodeJS.Timeout;
  private lastProgress = Date.now();
  private losses = '';

  constructor(
    private readonly raw: RawFolder,
    private readonly timeoutMs: number,
    private readonly onHang: () => void,
  ) {
    this.timer = this.wakeIn(timeoutMs);
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  private wakeIn(ms: number): NodeJS.Timeout {
    return setTimeout(() => this.look(), Math.min(Math.max(ms, SHORTEST_SLEEP_MS), LONGEST_SLEEP_MS));
  }

  private look(): void {
    const now = Date.now();
    try {
      this.readProgress(now);
    } catch {
      // A job is not ended for want of seeing it.
      this.lastProgress = now;
    }
    const deadline = this.lastProgress + this.timeoutMs;
    if (deadline <= now) this.onHang();
    else this.timer = this.wakeIn(deadline - Date.now());
  }

  private readProgress(now: number): void {
    const processes = this.raw.processes();
    // Past the size cap calls are only counted, and the loss says how many.
    const losses = processes.flatMap((process) => process.losses.map((loss) => loss.reason)).join();
    if (losses !== this.losses) this.lastProgress = now;
    this.losses = losses;
    const since = this.lastProgress;
    this.lastProgress = Math.max(since, ...processes.map((process) => lastProgressOf(process, since)));
  }
}

/**
 * When a process last began or finished a call that does something, in milliseconds since 1970. A query counts only
 * when it succeeds with an answer not seen since then, as when the next event of many has completed.
 */
function lastProgressOf(process: ProcessTrace, since: number): number {
  const answers = new Set<string>();
  const cursor = process.cursor((since - process.info.originEpochMs) * 1e6);
  let last = 0;
  for (let call = cursor.next(); call; call = cursor.next()) {
    if (call.kind !== 'call' || call.parent) continue;
    if (isWork(call)) {
      if (answers.size > 0) answers.clear();
    } else {
      const answer = `${call.fn.id} ${call.args}`;
      if (call.result !== 0 || answers.has(answer)) continue;
      answers.add(answer);
    }
    last = Math.max(last, Number.isFinite(call.end) ? call.end : call.start);
  }
  return process.info.originEpochMs + last / 1e6;
}

/** Polling loops also switch contexts around their polls. */
function isWork({ fn }: Call): boolean {
  return !fn.traits.query && !fn.traits.setsThreadState;
}
