import { messageOf } from '../base/errors.js';
import type { Call } from '../trace/call.js';
import type { ProcessTrace } from '../trace/process.js';
import type { Job } from './job.js';
import type { Notices } from './notices.js';
import { statusOf } from './procfs.js';
import type { RawFolder } from './raw-folder.js';
import { causeOf } from './roll-call.js';

const SHORTEST_SLEEP_MS = 50;
/** Short, so that a suspension shows as a late timer even if it ends before the deadline. */
const LONGEST_SLEEP_MS = 250;
const MAX_LATENESS_MS = 1000;

export interface Watched {
  readonly job: Job;
  readonly raw: RawFolder;
  readonly notices: Notices;
  onHang(): void;
  /** Called once, when the job has shown no progress but may have made some. */
  onBlind(reason: string): void;
}

/** Calls `onHang` once no process of a recording has made progress for the timeout. */
export class Watchdog {
  private timer: NodeJS.Timeout;
  private lastProgress = Date.now();
  private wasBlind = false;
  private hasWarned = false;

  constructor(
    private readonly watched: Watched,
    private readonly timeoutMs: number,
  ) {
    this.timer = this.wakeIn(timeoutMs);
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  private wakeIn(ms: number): NodeJS.Timeout {
    const delay = Math.min(Math.max(ms, SHORTEST_SLEEP_MS), LONGEST_SLEEP_MS);
    const due = Date.now() + delay;
    return setTimeout(() => this.wake(due), delay);
  }

  private wake(due: number): void {
    const now = Date.now();
    // This process was suspended, and most likely the job with it.
    if (now - due > MAX_LATENESS_MS) this.lastProgress = now;
    const left = this.lastProgress + this.timeoutMs - now;
    if (left > 0) this.timer = this.wakeIn(left);
    else this.look(now);
  }

  private look(now: number): void {
    const blindness = this.readProgress(now);
    if (blindness && !this.hasWarned) {
      this.hasWarned = true;
      this.watched.onBlind(blindness);
    }
    // A job is not ended for want of seeing it, and what was out of sight may have worked until a moment ago.
    if (blindness || this.wasBlind) this.lastProgress = now;
    this.wasBlind = blindness !== undefined;
    const deadline = this.lastProgress + this.timeoutMs;
    if (deadline <= now) this.watched.onHang();
    else this.timer = this.wakeIn(deadline - Date.now());
  }

  /** Returns why the job cannot be judged, if it seems to hang. */
  private readProgress(now: number): string | undefined {
    const { job, raw, notices } = this.watched;
    try {
      const { processes, losses = [] } = raw.open();
      const since = this.lastProgress;
      const firstCalls = [notices.failures, notices.recording].map((list) => list.at(-1)?.heardAt ?? 0);
      this.lastProgress = Math.max(since, ...firstCalls, ...processes.map((each) => lastProgressOf(each, since)));
      if (this.lastProgress + this.timeoutMs > now) return undefined;
      const failed = notices.failures.find(({ pid }) => statusOf(pid));
      if (failed) return `pid ${failed.pid} could not record: ${causeOf(failed)}`;
      const stopped = processes.find((process) => process.ending.kind === 'running' && hasStopped(process));
      if (stopped) return `the recording of pid ${stopped.info.pid} has stopped: ${stopped.losses[0]?.reason}`;
      return losses[0] ?? job.hiddenProcess();
    } catch (error) {
      return messageOf(error);
    }
  }
}

function hasStopped({ losses }: ProcessTrace): boolean {
  return losses.some(({ to }) => to === Number.POSITIVE_INFINITY);
}

/**
 * When a process last began or finished a call that does something, in milliseconds since 1970. A query counts only
 * when it succeeds with an answer not seen since then, as when the next event of many has completed.
 */
function lastProgressOf(process: ProcessTrace, since: number): number {
  const answers = new Set<string>();
  const cursor = process.cursor((since - process.info.originEpochMs) * 1e6);
  // One that lost its last calls may have worked to its end.
  let last = hasStopped(process) && process.ending.kind !== 'running' ? process.ending.time : 0;
  for (let call = cursor.next(); call; call = cursor.next()) {
    // A library's call can take minutes, as when NCCL joins many ranks, and the work beneath it shows that it goes on.
    if (call.kind !== 'call' || (call.parent && !(isWork(call) && isWork(call.parent)))) continue;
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
