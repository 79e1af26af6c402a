import type { Call } from '../../../trace/call.js';
import type { WaitKind } from '../../model/blocking.js';
import { CONTENDED_CALL_SHARE, CONTENDED_CONTEXT_NS, CONTENTION_LASTS_NS } from './thresholds.js';

/** Whether other processes keep the driver busy. Calls that map or unmap memory then queue, whatever the GPU is doing. */
export class DriverContention {
  /** The latest call that was slow to make a context. */
  private latest: Call | undefined = undefined;

  observe(call: Call): void {
    const duration = call.end - call.start;
    const isSlow = duration >= CONTENDED_CONTEXT_NS && Number.isFinite(duration);
    if (isSlow && call.fn.traits.makesContext) this.latest = call;
  }

  /** How long the call may have queued behind other processes. */
  queueingNs({ start }: Call, kind: WaitKind): number {
    const { latest } = this;
    if (!latest || start - latest.end > CONTENTION_LASTS_NS || (kind !== 'free' && kind !== 'load')) return 0;
    return (latest.end - latest.start) * CONTENDED_CALL_SHARE;
  }
}
