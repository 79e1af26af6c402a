/**
 * What every thread and process was doing when a trace ends without an exit.
 *
 * Each live thread is in the first of these states that fits:
 *
 * 1. Polling: it has repeated a query that said "not ready", has done nothing since but query and switch contexts, and
 *    polled shortly before the end (POLL_GAP_NS). It waits for the unfinished work that happens before what it polls.
 * 2. Outside CUDA: its last call returned.
 * 3. Stuck: its last call did not return. If waits.ts has an open stall for the call, that says what it waits for.
 */
import { isByDumper } from '../../../symbols/gpu-dump/dumper.js';
import { type Call, HANDLER_LEVELS, type Mark, NO_RESULT } from '../../../trace/call.js';
import type { Ending } from '../../../trace/process.js';
import { describeEnding, processRefOf } from '../../describe.js';
import { NOT_READY } from '../../model/codes.js';
import type { Step, ThreadState, Work } from '../../model/view.js';
import type { ProcessStatus, ThreadStatus } from '../../report-types.js';
import { whereaboutsOf } from '../../whereabouts.js';
import { dumpedKernels, dumpedWorks } from '../faults/dumped-hang.js';
import { watchProgress } from '../faults/progress.js';
import { stuckKernels } from '../faults/stuck.js';
import type { Checker, Watcher } from '../rule.js';
import { candidatesOf, waitedFor, worksName } from './stall-rule.js';
import { POLL_GAP_NS, POLL_GAP_SHARE } from './thresholds.js';
import { timingOf } from './timing-source.js';
import { type Waits, watchWaits } from './waits.js';

const PENDING_SHOWN = 5;

/** A thread's latest call, and the polling that it is part of. */
export interface LastCall {
  last: Step;
  /** The first of the not-ready polls that the thread has made since it last got anywhere. */
  firstPoll: Step | undefined;
  /** When the latest of them returned. */
  polledUntil: number;
}

/** A polling loop also switches contexts and asks after other handles, and gets nowhere by that. */
function endsPolling({ call, returned }: Step, poll: Step): boolean {
  if (!returned) return true;
  if (call.fn.name === poll.call.fn.name) return call.args[0] === poll.call.args[0];
  return !call.fn.traits.query && !call.fn.traits.setsThreadState;
}

/** Keeps each live thread's latest driver call. */
export class LastCalls implements Watcher {
  readonly byThread = new Map<ThreadState, LastCall>();
  private recent: LastCall | undefined = undefined;

  /** With `outlivesHandlers`, a call that a signal handler interrupted is taken to go on once the handler's have returned. */
  constructor(private readonly outlivesHandlers: boolean) {}

  entered(step: Step): void {
    const { call, thread } = step;
    if (call.flags & HANDLER_LEVELS && step.returned && this.outlivesHandlers) return;
    if (call.fn.domain.forwards && call.result !== NO_RESULT) return;
    if (this.recent?.last.thread !== thread) {
      this.recent = this.byThread.get(thread) ?? { last: step, firstPoll: undefined, polledUntil: 0 };
      this.byThread.set(thread, this.recent);
    }
    const latest = this.recent as LastCall;
    latest.last = step;
    if (call.result === NOT_READY) {
      latest.firstPoll ??= step;
      latest.polledUntil = Math.max(latest.polledUntil, call.detail?.lastRepeat ?? 0, call.end);
    } else if (latest.firstPoll && endsPolling(step, latest.firstPoll)) latest.firstPoll = undefined;
  }

  marked(mark: Mark, thread: ThreadState): void {
    const isLeft =
      mark.kind === 'callsLeft' && mark.calls.some((call) => call === this.byThread.get(thread)?.last.call);
    if (mark.kind !== 'threadExit' && !isLeft) return;
    this.byThread.delete(thread);
    this.recent = undefined;
  }
}

/** A signal that can be caught may have ended the process from within its handler. */
export function watchLastCalls({ process: { ending } }: Checker): LastCalls {
  return new LastCalls(ending.kind !== 'abrupt' || (ending.signal ?? 'SIGKILL') === 'SIGKILL');
}

export function isCrash(ending: Ending): boolean {
  return ending.kind === 'abrupt' && ['SIGSEGV', 'SIGBUS', 'SIGABRT', 'SIGILL', 'SIGFPE'].includes(ending.signal ?? '');
}

/** The poll that the thread was still repeating when the trace ends, with the work that it asks about. */
export function endlessPoll(
  checker: Checker,
  { firstPoll, polledUntil }: LastCall,
): { call: Call; works: Work[] } | undefined {
  if (!firstPoll) return undefined;
  const { call, awaited = [] } = firstPoll;
  const gap = checker.process.ending.time - polledUntil;
  if (polledUntil <= call.end || gap > Math.max(POLL_GAP_NS, (polledUntil - call.start) * POLL_GAP_SHARE))
    return undefined;
  return { call, works: timingOf(checker).unfinished(awaited) };
}

function kernelsAwaited(checker: Checker, waiter: Step): string | undefined {
  return (dumpedKernels(checker, waiter) ?? stuckKernels(checker, waiter, true))?.waiting;
}

function threadStatus(checker: Checker, waits: Waits, latest: LastCall): ThreadStatus {
  const { describer, process } = checker;
  const { last } = latest;
  const poll = endlessPoll(checker, latest);
  const since = (time: number): number => Math.max(0, process.ending.time - time) / 1e6;
  if (poll) {
    const waitsFor = kernelsAwaited(checker, latest.firstPoll ?? last) ?? `for ${worksName(checker, poll.works)}`;
    return { state: 'polling', call: describer.describeOutermost(poll.call), ageMs: since(poll.call.start), waitsFor };
  }
  // A call of another library, such as NCCL, may be under way around driver calls that have all returned.
  const around = last.returned ? checker.inFlight.find(({ thread }) => thread === last.thread)?.call : undefined;
  if (around) return { state: 'stuck', call: describer.describeOutermost(around), ageMs: since(around.start) };
  const call = describer.describeOutermost(last.call);
  if (last.returned) {
    const stays = checker.shared(whereaboutsOf).between(last.call.thread, last.call.end, process.ending.time);
    const { location, stack } = describer.placeOf(stays.at(-1)?.site ?? 0);
    return { state: 'outside', call, ageMs: since(last.call.end), ...(location && { seenAt: { location, stack } }) };
  }
  const stall = waits.open.get(last);
  const kernels = stall && !stall.blocker ? kernelsAwaited(checker, last) : undefined;
  const waitsFor = kernels ?? (stall && waitedFor(checker, stall));
  return { state: 'stuck', call, ageMs: since(last.call.start), ...(waitsFor && { waitsFor }) };
}

/** Where a process stood when its trace ends. */
export interface ProcessAtEnd {
  readonly status: ProcessStatus;
  readonly kind: 'finished' | 'crashed' | 'unfinished';
  readonly launches: number;
}

export function processAtEnd(checker: Checker): ProcessAtEnd {
  const { process, model, describer } = checker;
  const { ending } = process;
  const finished = ending.kind === 'exit' || ending.kind === 'exec';
  const lastCalls = [...checker.shared(watchLastCalls).byThread.values()].filter(
    ({ last }) => !isByDumper(process, last.call),
  );
  const threads = lastCalls.map((latest) => threadStatus(checker, checker.shared(watchWaits), latest));
  const launches = (dumpedWorks(checker) ?? checker.shared(watchProgress).mayBeRunning())
    .filter(({ kind }) => kind === 'kernel' || kind === 'graph')
    .reverse();
  return {
    kind: finished ? 'finished' : isCrash(ending) ? 'crashed' : 'unfinished',
    launches: model.order.launches,
    status: {
      process: processRefOf(process),
      ending: describeEnding(ending),
      threads: threads.sort(
        (a, b) => Number(a.state === 'outside') - Number(b.state === 'outside') || a.ageMs - b.ageMs,
      ),
      pendingKernels: finished
        ? []
        : candidatesOf(launches)
            .slice(0, PENDING_SHOWN)
            .map(({ call }) => describer.describeOutermost(call)),
    },
  };
}
