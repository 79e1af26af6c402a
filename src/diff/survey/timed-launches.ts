import { obtain } from '../../base/collections.js';
import { type Call, slotOf } from '../../trace/call.js';
import { mixNumber } from '../hash.js';
import type { CallSite } from './call-site.js';

/** One candidate may take several kernels. More launches than this between two events are a workload, not a trial. */
const MOST_LAUNCHES = 32;
/** Bounds memory where events are recorded and their times never read. */
const MOST_PENDING = 1 << 14;

/** The launches between two events. */
interface Stretch {
  readonly launches: CallSite[];
  /** The index of the first event's call. */
  readonly from: number;
  /** A hash of their kernels and geometry. */
  work: number;
}

/** The first time that a call site's launch was timed. */
export interface Timing {
  /** The call that read the time. */
  readonly reading: CallSite;
  /** All that the reading thread launched from the first event until then. */
  readonly meanwhile: readonly CallSite[];
  /** Some later time that was read for it is that of other work. */
  varies: boolean;
  readonly work: number;
}

/** Finds the launches that a library makes between two events whose elapsed time it then reads. */
export class TimedLaunches {
  readonly timed = new Map<CallSite, Timing>();
  /** By thread: what has been launched since its last event, and the index of its latest launch from each call site. */
  private readonly running = new Map<number, Stretch>();
  private readonly latest = new Map<number, Map<CallSite, number>>();
  /** By the event that ended it. */
  private readonly stopped = new Map<number, Stretch | undefined>();

  add(callSite: CallSite, call: Call): void {
    const { fn, thread, index } = call;
    if (callSite.kernel) obtain(this.latest, thread.id, () => new Map()).set(callSite, index);
    if (!callSite.caller.byLibrary) return;
    if (callSite.kernel) {
      this.addLaunch(callSite, call);
    } else if (fn.name === 'cuEventRecord' || fn.name === 'cuEventRecordWithFlags') {
      if (this.stopped.size >= MOST_PENDING) this.stopped.clear();
      this.stopped.set(call.args[0] ?? 0, this.running.get(thread.id));
      this.running.set(thread.id, { launches: [], from: index, work: 0 });
    } else if (fn.name === 'cuEventElapsedTime') {
      this.addReading(callSite, call);
    }
  }

  private addLaunch(callSite: CallSite, { fn, args, kernel, thread }: Call): void {
    const stretch = this.running.get(thread.id);
    if (!stretch) return;
    if (stretch.launches.push(callSite) > MOST_LAUNCHES) this.running.delete(thread.id);
    const shape = args.filter((_, slot) => !['opaque', 'pointer', 'stream'].includes(fn.params[slot]?.type ?? ''));
    stretch.work = [kernel?.id ?? 0, ...shape].reduce(mixNumber, stretch.work);
  }

  private addReading(reading: CallSite, { fn, args, thread }: Call): void {
    const stretch = this.stopped.get(args[slotOf(fn, 'hEnd')] ?? 0);
    if (!stretch) return;
    const { launches, from, work } = stretch;
    for (const launch of launches) {
      const timing = obtain(this.timed, launch, () => {
        const since = [...(this.latest.get(thread.id) ?? [])].filter(([, index]) => index > from);
        return { reading, meanwhile: since.map(([callSite]) => callSite), work, varies: false };
      });
      timing.varies ||= work !== timing.work;
    }
  }
}
