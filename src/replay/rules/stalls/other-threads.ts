/** Which of the work that a call waited for is another thread's, and none of the caller's business. */
import type { Call } from '../../../trace/call.js';
import { precedes, type Step, type Stream, tail, type Work } from '../../model/view.js';
import { isInLibrary } from '../libraries.js';
import type { Checker } from '../rule.js';
import { canExplain } from './excuses.js';
import type { Stall } from './stall.js';
import type { WorkTiming } from './work-timing.js';

/** Other threads' work, less what the caller named by an event or a stream, and what happens before its own work. */
export function unrelatedAmong(step: Step, works: readonly Work[]): Work[] {
  const { call, subject } = step;
  if (subject?.type === 'event' || works.every((work) => work.call.thread === call.thread)) return [];
  const own = new Set(works.filter((work) => work.call.thread === call.thread).map((work) => work.stream));
  const isOwn = (stream: Stream): boolean => own.has(stream) || stream === step.stream;
  const foreign = works.filter((work) => work.call.thread !== call.thread && !isOwn(work.stream));
  if (foreign.length === 0) return foreign;
  // The legacy stream depends on every blocking one whether the program means it to or not.
  const ends = [...own, ...(step.stream ? [step.stream] : [])].filter(({ kind }) => kind !== 'legacy').map(tail);
  return foreign.filter((work) => !ends.some((end) => precedes(work, end)));
}

/** When a synchronise returns, leaves as unrelated only the work that there is reason to blame. */
export function narrowBlame(checker: Checker, timing: WorkTiming, stall: Stall): Stall {
  const { call } = stall.step;
  const excused = (excuse: string): Stall => ({ ...stall, unrelated: [], excuse });

  const unfinished = stall.unrelated.filter((work) => timing.endOf(work, call) !== 'earlier');
  if (unfinished.length === 0) return excused("the other threads' work finished well before it returned");

  const proven = unfinished.filter((work) => timing.endOf(work, call) === 'together');
  if (proven.length > 0) return { ...stall, unrelated: proven };

  const suspects = unfinished.filter((work) => !hasThreadExited(checker, work));
  if (suspects.length === 0) return excused('the threads that submitted the work had exited');
  if (!canOwnWorkExplain(stall, timing)) return { ...stall, unrelated: suspects };

  const launches = suspects.filter((work) => isRecentLaunchByProgram(checker, work, call));
  if (launches.length === 0) return excused("the thread's own work can account for it");
  return { ...stall, unrelated: launches, mayBeOwnWork: true };
}

/** The work of such a thread was handed over to be waited for. */
function hasThreadExited({ model }: Checker, { call }: Work): boolean {
  return !model.contexts.threads.has(call.thread.id);
}

function canOwnWorkExplain({ works, unrelated, lostNs }: Stall, timing: WorkTiming): boolean {
  const foreign = new Set(unrelated);
  const own = works.filter((work) => !foreign.has(work));
  return canExplain(own, lostNs, timing);
}

/** Recent is within the wait's length before it. Frameworks submit on helper threads what their caller does wait for. */
function isRecentLaunchByProgram(checker: Checker, { kind, call }: Work, wait: Call): boolean {
  const isRecent = wait.start - call.end < wait.end - wait.start;
  return (kind === 'kernel' || kind === 'graph') && isRecent && !isInLibrary(checker, call);
}
