/** What every thread and process was doing when a trace ends without an exit. */
import { type Call, type Mark, NO_RESULT } from '../../../trace/call.js';
import type { Ending } from '../../../trace/process.js';
import { describeEnding, processRefOf } from '../../describe.js';
import { NOT_READY } from '../../model/codes.js';
import type { Step, ThreadState, Work } from '../../model/view.js';
import type { ProcessStatus, ThreadStatus } from '../../report-types.js';
import type { Checker, Watcher } from '../rule.js';
import { candidatesOf, waitedFor, worksName } from './stall-rule.js';
import { type Waits, watchWaits } from './waits.js';

/** A thread that has not polled for this long, or for a tenth of the time that it had been polling, has given up. */
const POLL_GAP_NS = 2e9;
const PENDING_SHOWN = 5;

export interface Activity {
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
export class Activities implements Watcher {
  readonly byThread = new Map<ThreadState, Activity>();
  private recent: Activity | undefined = undefined;

  entered(step: Step): void {
    const { call, thread } = step;
    if (call.fn.domain.forwards && call.result !== NO_RESULT) return;
    if (this.recent?.last.thread !== thread) {
      this.recent = this.byThread.get(thread) ?? { last: step, firstPoll: undefined, polledUntil: 0 };
      this.byThread.set(thread, this.recent);
    }
    const activity = this.recent as Activity;
    activity.last = step;
    if (call.result === NOT_READY) {
      activity.firstPoll ??= step;
      activity.polledUntil = Math.max(activity.polledUntil, call.detail?.lastRepeat ?? 0, call.end);
    } else if (activity.firstPoll && endsPolling(step, activity.firstPoll)) activity.firstPoll = undefined;
  }

  marked(mark: Mark, thread: ThreadState): void {
    if (mark.kind === 'threadExit') this.byThread.delete(thread);
  }
}

export function watchActivities(): Activities {
  return new Activities();
}

export function isCrash(ending: Ending): boolean {
  return ending.kind === 'abrupt' && ['SIGSEGV', 'SIGBUS', 'SIGABRT', 'SIGILL', 'SIGFPE'].includes(ending.signal ?? '');
}

/** The poll that the thread was still repeating when the trace ends, with the work that it asks about. */
export function endlessPoll(
  checker: Checker,
  { firstPoll, polledUntil }: Activity,
): { call: Call; works: Work[] } | undefined {
  if (!firstPoll) return undefined;
  const { call, awaited = [] } = firstPoll;
  const gap = checker.process.ending.time - polledUntil;
  if (polledUntil <= call.end || gap > Math.max(POLL_GAP_NS, (polledUntil - call.start) / 10)) return undefined;
  return { call, works: awaited.flatMap((point) => checker.model.order.pendingBefore(point)) };
}

function threadStatus(checker: Checker, waits: Waits, activity: Activity): ThreadStatus {
  const { describer, process } = checker;
  const { last } = activity;
  const poll = endlessPoll(checker, activity);
  const since = (time: number): number => Math.max(0, process.ending.time - time) / 1e6;
  if (poll) {
    const waitsFor = `for ${worksName(checker, poll.works)}`;
    return { state: 'polling', call: describer.describeOutermost(poll.call), ageMs: since(poll.call.start), waitsFor };
  }
  const call = describer.describeOutermost(last.call);
  if (last.returned) return { state: 'outside', call, ageMs: since(last.call.end) };
  const stall = waits.open.get(last);
  return { state: 'stuck', call, ageMs: since(last.call.start), ...(stall && { waitsFor: waitedFor(checker, stall) }) };
}

export interface Snapshot {
  readonly status: ProcessStatus;
  readonly kind: 'finished' | 'crashed' | 'unfinished';
  readonly launches: number;
}

export function snapshotOf(checker: Checker): Snapshot {
  const { process, model, describer } = checker;
  const { ending } = process;
  const finished = ending.kind === 'exit' || ending.kind === 'exec';
  const activities = [...checker.shared(watchActivities).byThread.values()];
  const threads = activities.map((activity) => threadStatus(checker, checker.shared(watchWaits), activity));
  const pending = model.order.busyStreams().flatMap((stream) => stream.pending);
  const launches = pending
    .filter(({ kind }) => kind === 'kernel' || kind === 'graph')
    .sort((a, b) => b.sequence - a.sequence);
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

function isWaiting({ status }: Snapshot): boolean {
  return status.threads.some(({ state }) => state !== 'outside');
}

function placeOf({ status }: Snapshot): string {
  const call = status.threads[0]?.call;
  return `${call?.via ?? call?.function} ${call?.location?.file} ${call?.location?.line}`;
}

/** Why a process stands out from its peers, if it does. The earlier reasons are the more telling. */
function oddityOf(
  own: Snapshot,
  all: readonly Snapshot[],
): { readonly odd: string; readonly weight: number } | undefined {
  const others = all.filter((other) => other !== own && other.kind === 'unfinished');
  const isMinority = (same: (other: Snapshot) => boolean): boolean => 2 * all.filter(same).length < all.length;
  if (others.length === 0) return undefined;
  if (own.kind !== 'unfinished')
    return { odd: `it ${own.kind === 'crashed' ? 'crashed' : 'exited'} while others went on`, weight: 4 };
  if (!isWaiting(own) && others.some(isWaiting))
    return { odd: 'it is not in CUDA, while others wait in it', weight: 3 };
  if (others.every((other) => other.launches > own.launches))
    return { odd: 'it has made the fewest launches', weight: 2 };
  const isElsewhere =
    isWaiting(own) && others.some(isWaiting) && isMinority((other) => placeOf(other) === placeOf(own));
  return isElsewhere ? { odd: 'it waits at another place than most', weight: 1 } : undefined;
}

/** The processes worth showing, the odd ones first. Empty if nothing was left unfinished. */
export function rankUnfinished(facts: readonly Snapshot[]): ProcessStatus[] {
  const snapshots = facts.filter(({ status }) => status.threads.length > 0);
  if (!snapshots.some(({ kind }) => kind === 'unfinished')) return [];
  // Helpers and launchers come and go; a rank that has left is news.
  const peers = snapshots.filter(
    ({ kind, status, launches }) => kind !== 'finished' || (status.process.rank !== null && launches > 0),
  );
  const workers = peers.some(({ launches }) => launches > 0)
    ? peers.filter((one) => one.launches > 0 || one.status.process.rank !== null)
    : peers;
  return peers
    .map((snapshot) => ({
      status: snapshot.status,
      oddity: workers.includes(snapshot) ? oddityOf(snapshot, workers) : undefined,
    }))
    .sort((a, b) => (b.oddity?.weight ?? 0) - (a.oddity?.weight ?? 0))
    .map(({ status, oddity }) => (oddity ? { ...status, odd: oddity.odd } : status));
}
