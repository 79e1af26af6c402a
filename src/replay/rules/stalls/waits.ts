/** Decides, for each call, whether it waited and for what. A stall needs both a reason and evidence. */

import { type Call, NO_RESULT } from '../../../trace/call.js';
import {
  awaitedBy,
  holdsOthers,
  patienceFor,
  SHORTEST_STALL_NS,
  type WaitKind,
  waitKindOf,
} from '../../model/blocking.js';
import { precedes, type Resource, type Step, type Stream, tail, type Work } from '../../model/view.js';
import { isInLibrary } from '../libraries.js';
import type { Checker, Watcher } from '../rule.js';
import { Congestion } from './congestion.js';
import { WorkHistory } from './history.js';
import type { Stall } from './stall.js';
import { TOGETHER, Witnesses } from './witnesses.js';

/** The share of its patience that a call typically takes, and that so was not lost. */
const TYPICAL_SHARE = 0.1;

export class Waits implements Watcher {
  /** The stalls of calls that have not returned. */
  readonly open = new Map<Step, Stall>();
  private readonly history = new WorkHistory();
  private readonly listeners: ((stall: Stall) => void)[] = [];
  private readonly waitListeners: ((step: Step, kind: WaitKind) => void)[] = [];
  /** By site, how long its last slow call took with nothing to wait for. */
  private readonly idleNs = new Map<number, number>();
  private readonly launchedFrom = new WeakSet<Resource>();
  private readonly congestion = new Congestion();
  private readonly witnesses: Witnesses;

  constructor(private readonly checker: Checker) {
    this.witnesses = new Witnesses(checker);
  }

  /** Listeners are asked in order when a stalled call returns, until one explains it. */
  onStall(listener: (stall: Stall) => void): void {
    this.listeners.push(listener);
  }

  /** Hears of every call that may wait, on entry, whether or not it does. */
  onWait(listener: (step: Step, kind: WaitKind) => void): void {
    this.waitListeners.push(listener);
  }

  entered(step: Step): void {
    const { call } = step;
    if (call.fn.domain.forwards) return;
    const kind = waitKindOf(step, step.firstLaunch);
    if (kind) for (const listener of this.waitListeners) listener(step, kind);
    const isLoaded = step.firstLaunch && this.hasSiblingRun(step);
    if (call.end - call.start >= SHORTEST_STALL_NS && !step.failed) this.examine(step, kind, isLoaded);
    if (step.awaited && step.succeeded) this.history.observe(call, step.awaited);
  }

  returned(step: Step): void {
    if (this.open.size === 0) return;
    this.witnesses.returned(step);
    const stall = this.open.get(step);
    if (!stall) return;
    this.open.delete(step);
    if (stall.kind && stall.kind !== 'pageable') this.history.drain(stall.works);
    const judged = stall.kind === 'synchronise' ? this.witnesses.judge(stall) : stall;
    for (const listener of this.listeners) if (!this.checker.isExplained(step.call)) listener(judged);
  }

  private examine(step: Step, kind: WaitKind | undefined, isLoaded: boolean): void {
    const { call } = step;
    this.congestion.observe(call);
    const duration = this.checker.describer.durationOf(call);
    const inLibrary = kind === 'load' && duration > patienceFor(step, kind, false) && isInLibrary(this.checker, call);
    const patience = patienceFor(step, kind, inLibrary);
    // For a call that never returned, the trace may not show how long it had been waiting.
    const isLong = call.result === NO_RESULT || duration > Math.max(patience, this.excuseFor(call, kind));
    const holder = this.holderOf(step, duration);
    const pending = kind && isLong && !(holder && isLoaded) ? this.pendingFor(step, kind) : [];
    const works = this.history.ableToLast(pending, call, duration, inLibrary);
    if (works.length === 0 && !holder) {
      if (isLong && kind && pending.length === 0 && call.site > 0) this.idleNs.set(call.site, duration);
      return;
    }
    const typical = works.length > 0 && kind !== 'load' ? Math.min(patience, duration) * TYPICAL_SHARE : 0;
    const heldNs = holder ? Math.min(holder.step.call.end, call.start + duration) - call.start : 0;
    const stall: Stall = {
      step,
      kind: works.length > 0 ? kind : undefined,
      works,
      unrelated: this.unrelatedOf(step, works),
      holder,
      lostNs: works.length > 0 ? duration - typical : heldNs,
    };
    this.open.set(step, stall);
    this.witnesses.began(stall);
  }

  /** How long the call can take without waiting, by what this run has shown of its site and of the driver. */
  private excuseFor(call: Call, kind: WaitKind | undefined): number {
    return Math.max(2 * (this.idleNs.get(call.site) ?? 0), this.congestion.allowanceFor(call, kind));
  }

  /** Once one kernel of a module has run, the first launch of another often loads nothing: a holder is likelier. */
  private hasSiblingRun({ subject }: Step): boolean {
    const module = subject?.owner;
    if (!module) return false;
    const hasRun = this.launchedFrom.has(module);
    this.launchedFrom.add(module);
    return hasRun;
  }

  /** A call is held if it entered while another thread's was blocked, and came out when that one did or soon after. */
  private holderOf({ call, home, subject }: Step, duration: number): Stall | undefined {
    const context = (subject?.context ?? home)?.root;
    for (const stall of this.open.values()) {
      const { step: other, kind } = stall;
      if (!kind || other.call.thread === call.thread || !holdsOthers(kind)) continue;
      if ((other.subject?.context ?? other.home)?.root !== context) continue;
      const overlap = Math.min(other.call.end, call.start + duration) - call.start;
      const outlasts = call.result === NO_RESULT || call.end >= other.call.end - Math.max(duration * TOGETHER, 2e6);
      if (outlasts && overlap >= duration / 2) return stall;
    }
    return undefined;
  }

  private pendingFor(step: Step, kind: WaitKind): Work[] {
    const { model } = this.checker;
    const lists = awaitedBy(model, step, kind).map((point) => model.order.pendingBefore(point));
    const works = lists.length > 1 ? [...new Set(lists.flat())] : (lists[0] ?? []);
    const takesTime = (work: Work): boolean => work !== step.work && work.kind !== 'alloc' && work.kind !== 'free';
    return works
      .filter((work) => takesTime(work) && !this.history.isDrained(work))
      .sort((a, b) => a.sequence - b.sequence);
  }

  private unrelatedOf(step: Step, works: readonly Work[]): Work[] {
    const { call, subject } = step;
    if (subject?.type === 'event' || works.every((work) => work.call.thread === call.thread)) return [];
    const own = new Set(works.filter((work) => work.call.thread === call.thread).map((work) => work.stream));
    const isOwn = (stream: Stream): boolean => own.has(stream) || stream === step.stream;
    const foreign = works.filter((work) => work.call.thread !== call.thread && !isOwn(work.stream));
    if (foreign.length === 0) return foreign;
    // The legacy stream depends on every blocking one whether the program means it to or not.
    const ends = [...own].filter(({ kind }) => kind !== 'legacy').map(tail);
    return foreign.filter((work) => !ends.some((end) => precedes(work, end)));
  }
}

export function watchWaits(checker: Checker): Waits {
  return new Waits(checker);
}
