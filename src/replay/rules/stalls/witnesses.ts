/** Whose work a synchronise waited for, where it covers several threads': what their own waits say about that. */
import type { Call } from '../../../trace/call.js';
import { longestRunOf } from '../../model/blocking.js';
import type { Step, Stream, Work } from '../../model/view.js';
import { isInLibrary } from '../libraries.js';
import type { Checker } from '../rule.js';
import type { Stall } from './stall.js';

/** Two waits that end this close together, as a share of their length, ended for the same reason. */
export const TOGETHER = 0.1;

export class Witnesses {
  /** The latest long wait for each stream by a thread that waited for nobody else's. */
  private readonly lastWaitOn = new WeakMap<Stream, Call>();
  /** For each open synchronise over unrelated work, how far streams were seen to have got well before it ended. */
  private readonly overEarly = new Map<Call, Map<Stream, number>>();

  constructor(private readonly checker: Checker) {}

  began({ step: { call }, kind, works, unrelated }: Stall): void {
    if (unrelated.length === 0) for (const { stream } of works) this.lastWaitOn.set(stream, call);
    else if (kind === 'synchronise') this.overEarly.set(call, new Map());
  }

  returned({ call, awaited, succeeded }: Step): void {
    if (!awaited || !succeeded) return;
    for (const [wait, over] of this.overEarly) {
      if (!endTogether(wait, call)) for (const { stream } of awaited) over.set(stream, stream.completed);
    }
  }

  /** Leaves as unrelated only the work that can be held against another thread. */
  judge(stall: Stall): Stall {
    const { call } = stall.step;
    const over = this.overEarly.get(call);
    if (!over) return stall;
    this.overEarly.delete(call);
    const suspects = stall.unrelated.filter(({ stream, sequence }) => sequence > (over.get(stream) ?? 0));
    const witnessed = suspects.filter(({ stream }) => endTogether(call, this.lastWaitOn.get(stream)));
    if (witnessed.length > 0) return { ...stall, unrelated: witnessed };
    // The work of threads that are gone was handed over to be waited for.
    const unrelated = suspects.filter((work) => this.checker.model.contexts.threads.has(work.call.thread.id));
    if (!ownWorkSuffices(stall)) return { ...stall, unrelated };
    return { ...stall, unrelated: unrelated.filter((work) => this.isFreshLaunch(work, call)), doubtful: true };
  }

  /** Frameworks submit on helper threads what their caller does mean to wait for. */
  private isFreshLaunch({ kind, call }: Work, wait: Call): boolean {
    const isRecent = wait.start - call.end < wait.end - wait.start;
    return (kind === 'kernel' || kind === 'graph') && isRecent && !isInLibrary(this.checker, call);
  }
}

function endTogether(wait: Call, other: Call | undefined): boolean {
  return other !== undefined && Math.abs(other.end - wait.end) < (wait.end - wait.start) * TOGETHER;
}

function ownWorkSuffices({ works, unrelated, lostNs }: Stall): boolean {
  const foreign = new Set(unrelated);
  return works.reduce((sum, work) => sum + (foreign.has(work) ? 0 : longestRunOf(work)), 0) >= lostNs / 4;
}
