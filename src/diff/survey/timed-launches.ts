import { type Call, slotOf } from '../../trace/call.js';
import type { CallSite } from './call-site.js';

/** One candidate may take several kernels. More launches than this between two events are a workload, not a trial. */
const MOST_LAUNCHES = 32;
/** Bounds memory where events are recorded and their times never read. */
const MOST_PENDING = 1 << 14;

/** Finds the launches that a library makes between two events whose elapsed time it then reads. */
export class TimedLaunches {
  /** For each launch that was timed, the call that read the time. */
  readonly timed = new Map<CallSite, CallSite>();
  /** The launches since each thread's last event, and those before each event. */
  private readonly running = new Map<number, CallSite[]>();
  private readonly stopped = new Map<number, CallSite[]>();

  add(callSite: CallSite, call: Call): void {
    const { fn, thread } = call;
    if (!callSite.caller.byLibrary) return;
    if (callSite.kernel) {
      if ((this.running.get(thread.id)?.push(callSite) ?? 0) > MOST_LAUNCHES) this.running.delete(thread.id);
    } else if (fn.name === 'cuEventRecord' || fn.name === 'cuEventRecordWithFlags') {
      if (this.stopped.size >= MOST_PENDING) this.stopped.clear();
      this.stopped.set(call.args[0] ?? 0, this.running.get(thread.id) ?? []);
      this.running.set(thread.id, []);
    } else if (fn.name === 'cuEventElapsedTime') {
      for (const launch of this.stopped.get(call.args[slotOf(fn, 'hEnd')] ?? 0) ?? []) this.timed.set(launch, callSite);
    }
  }
}
